package delivery

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/rig/fixture"
)

func TestAHookMovesTheAgentToItsNextState(t *testing.T) {
	for name, test := range map[string]struct {
		before   change
		event    client.Event
		hasWords bool
		want     team.State
	}{
		"a prompt begins a turn":            {nil, client.Event{Kind: client.Prompted}, false, team.Busy},
		"a prompt ends a usage limit":       {limited, client.Event{Kind: client.Prompted}, false, team.Busy},
		"a tool's end closes a dialog":      {inState(team.Blocked), client.Event{Kind: client.ToolsDone}, false, team.Busy},
		"a stop ends the turn":              {inTurn, client.Event{Kind: client.Stopping}, false, team.Idle},
		"a stop with words does not":        {inTurn, client.Event{Kind: client.Stopping}, true, team.Busy},
		"a start ends the turn":             {inTurn, client.Event{Kind: client.Started}, true, team.Idle},
		"a compaction does not":             {inTurn, client.Event{Kind: client.Started, Compacted: true}, true, team.Busy},
		"an API error ends the turn":        {inTurn, client.Event{Kind: client.Failed}, false, team.Idle},
		"a usage limit is its own state":    {inTurn, client.Event{Kind: client.Failed, Limited: true}, false, team.Limited},
		"Esc ends the turn":                 {inTurn, client.Event{Kind: client.Interrupted}, false, team.Idle},
		"a permission dialog blocks it":     {inTurn, client.Event{Kind: client.Asked}, false, team.Blocked},
		"an end is left to the transaction": {inTurn, client.Event{Kind: client.Ended}, false, team.Busy},
	} {
		a := idleAgent(test.before)
		if applyHook(a, test.event, test.hasWords, noon); a.State != test.want {
			t.Errorf("%s: it is %s, want %s", name, a.State, test.want)
		}
	}
}

func TestATypedRingIsForgottenOnlyWhenItsOwnTurnRunsToItsEnd(t *testing.T) {
	ring := client.NewRing(client.ByKeys)
	submitted := client.Event{Kind: client.Prompted, Ring: client.ByKeys, Prompt: ring + "\n"}
	earlier := client.Event{Kind: client.Prompted, Ring: client.ByKeys, Prompt: client.NewRing(client.ByKeys)}
	persons := client.Event{Kind: client.Prompted, Human: true, Prompt: "go on"}
	stop, unclearStop := client.Event{Kind: client.Stopping, Completed: true}, client.Event{Kind: client.Stopping}
	esc, failure := client.Event{Kind: client.Interrupted}, client.Event{Kind: client.Failed}
	for name, test := range map[string]struct {
		events  []client.Event
		typedAt time.Time
		want    string
	}{
		"its turn ends":                 {[]client.Event{submitted, stop}, ago(time.Second), ""},
		"its turn still runs":           {[]client.Event{submitted}, ago(time.Second), ring},
		"Esc may have put it back":      {[]client.Event{submitted, esc, stop}, ago(time.Second), ring},
		"it may have been cut short":    {[]client.Event{submitted, unclearStop}, ago(time.Second), ring},
		"its turn fails":                {[]client.Event{submitted, failure}, ago(time.Second), ring},
		"an earlier ring's turn ends":   {[]client.Event{earlier, stop}, ago(time.Second), ring},
		"the person's turn ends":        {[]client.Event{submitted, persons, stop}, ago(time.Second), ring},
		"it was typed after the prompt": {[]client.Event{submitted, stop}, noon.Add(time.Second), ring},
	} {
		a := idleAgent(func(a *team.Agent) { a.Ring.Typed, a.Ring.TypedAt = ring, test.typedAt })
		for _, e := range test.events {
			applyHook(a, e, false, noon)
		}
		if a.Ring.Typed != test.want {
			t.Errorf("%s: the typed ring is %q, want %q", name, a.Ring.Typed, test.want)
		}
	}
}

func TestAnEndHookCountsOnlyWhereNoProcessCanTell(t *testing.T) {
	for pid, want := range map[int]bool{0: true, 7: false} {
		a := idleAgent(func(a *team.Agent) { a.Process.PID = pid })
		if got := applyHook(a, client.Event{Kind: client.Ended}, false, noon).sessionEnded; got != want {
			t.Errorf("with the pid %d the session has ended: %v", pid, got)
		}
	}
}

func TestOnlyAPersonsPromptWithoutMailEndsAChain(t *testing.T) {
	for _, test := range []struct {
		human, hasWords bool
		want            string
	}{{true, false, ""}, {true, true, "cause"}, {false, false, "cause"}} {
		a := idleAgent(func(a *team.Agent) { a.Cause = "cause" })
		outcome := applyHook(a, client.Event{Kind: client.Prompted, Human: test.human}, test.hasWords, noon)
		if a.Cause != test.want || outcome.humanPrompt != test.human {
			t.Errorf("%+v: the cause is %q, and the outcome %+v", test, a.Cause, outcome)
		}
	}
}

func TestAHookCarriesMailOnlyWhenThatIsSafeAndWorthIt(t *testing.T) {
	waking, silent := mail.Count{Queued: 1, Waking: 1}, mail.Count{Queued: 1}
	for name, test := range map[string]struct {
		agent          change
		count          mail.Count
		kind           client.Kind
		hasWords, want bool
	}{
		"silent mail after a tool":        {nil, silent, client.ToolsDone, false, true},
		"no mail":                         {nil, mail.Count{Delivered: 1}, client.ToolsDone, false, false},
		"behind an unproved hand-over":    {nil, mail.Count{Queued: 1, Waking: 1, Sent: 1}, client.ToolsDone, false, false},
		"behind delivered mail":           {nil, mail.Count{Queued: 1, Delivered: 1}, client.ToolsDone, false, true},
		"with no transcript":              {func(a *team.Agent) { a.Session.Transcript = "" }, waking, client.ToolsDone, false, false},
		"waking mail at a stop":           {nil, waking, client.Stopping, false, true},
		"silent mail at a stop":           {nil, silent, client.Stopping, false, false},
		"silent mail beside other words":  {nil, silent, client.Stopping, true, true},
		"at the eighth stop in a row":     {func(a *team.Agent) { a.Turn.Stops = 7 }, waking, client.Stopping, false, true},
		"at the ninth, which has no turn": {func(a *team.Agent) { a.Turn.Stops = 8 }, waking, client.Stopping, false, false},
	} {
		if got := mayHandOver(idleAgent(test.agent), test.count, test.kind, test.hasWords); got != test.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestStopsAreCountedWithinOneTurn(t *testing.T) {
	a := idleAgent(inTurn)
	for range 3 {
		applyHook(a, client.Event{Kind: client.Stopping, Turn: "turn"}, true, noon)
	}
	if applyHook(a, client.Event{Kind: client.Prompted, Turn: "turn"}, false, noon); a.Turn.Stops != 3 {
		t.Errorf("after a prompt that joins the turn, it has %d stops", a.Turn.Stops)
	}
	if applyHook(a, client.Event{Kind: client.Prompted, Turn: "next"}, false, noon); a.Turn.Stops != 0 {
		t.Errorf("a new turn has %d stops", a.Turn.Stops)
	}
}

func TestARingWithoutMailIsBlockedOnlyWhereThatDoesNoHarm(t *testing.T) {
	typed, launch := client.Event{Ring: client.ByKeys}, client.Event{Ring: client.ByLaunch}
	unread := []*mail.Message{{Type: mail.TypeTask, ID: "abc", From: "lead"}}
	for name, test := range map[string]struct {
		agent          change
		count          mail.Count
		ring           ringPrompt
		context, block string
	}{
		"an empty box":       {ring: ringPrompt{event: typed}, block: "no new mail"},
		"a halt":             {count: mail.Count{Waking: 1, Delivered: 1}, ring: ringPrompt{event: typed, barred: "halted"}, block: "halted"},
		"unanswered mail":    {count: mail.Count{Delivered: 1}, ring: ringPrompt{event: typed, unread: unread}, context: "- task abc from lead"},
		"after a limit":      {agent: limited, ring: ringPrompt{event: typed}, context: "Go on where you left off"},
		"mail left to fetch": {count: mail.Count{Waking: 1}, ring: ringPrompt{event: typed}},
		"unproved mail":      {count: mail.Count{Waking: 1, Sent: 1}, ring: ringPrompt{event: typed}, context: "Carry on"},
		"in a running turn":  {agent: inTurn, ring: ringPrompt{event: client.Event{Turn: "turn"}, barred: "halted"}, context: "Carry on"},
		"at launch":          {ring: ringPrompt{event: launch}, block: "this session is now shop/impl"},
		"at launch, rewind":  {ring: ringPrompt{event: launch, blockBreaksRewind: true}, context: nothingToDo},
		"late, rewind":       {ring: ringPrompt{event: typed, blockBreaksRewind: true}, context: "came late"},
	} {
		a, answer := idleAgent(test.agent, func(a *team.Agent) { a.Ring.Unheard = 2 }), client.Answer{}
		answerRing(a, test.count, test.ring, &answer, noon)
		if !hasOrIsEmpty(answer.Context, test.context) || !hasOrIsEmpty(answer.Block, test.block) {
			t.Errorf("%s: the answer is %+v", name, answer)
		}
		if a.Ring.Unheard != 0 || !a.Ring.Answered.Equal(noon) {
			t.Errorf("%s: the ring does not count as heard: %+v", name, a.Ring)
		}
	}
}

// hasOrIsEmpty reports whether a text holds a part or, if that is empty, is empty too.
func hasOrIsEmpty(text, part string) bool {
	if part == "" {
		return text == ""
	}
	return strings.Contains(text, part)
}

func TestStartUpEndsWithTheFirstHookOfATurn(t *testing.T) {
	for kind, want := range map[client.Kind]team.State{client.Started: team.Starting, client.Asked: team.Starting, client.Prompted: team.Idle} {
		a := idleAgent(inState(team.Starting), func(a *team.Agent) { a.Startup = team.Startup{AwaitsInput: true} })
		if applyHookToStartup(a, kind, noon); a.State != want {
			t.Errorf("after a hook of the kind %d it is %s", kind, a.State)
		}
	}
}

func TestAHaltIsAnnouncedOnceAndKeepsMailBack(t *testing.T) {
	box := &memoryBox{}
	m := box.add("hello")
	tx := agentTx{agent: idleAgent(inTurn), box: box, now: time.Now}
	in := unrestricted(client.Event{Kind: client.ToolsDone})
	in.haltReason, in.barReason = func(string) string { return "lunch" }, func(*team.Agent) string { return "halted" }
	for _, want := range []string{"The reason given: lunch", ""} {
		var answer client.Answer
		_, err := tx.followHook(in, &answer)
		if fixture.Must(t, err); !hasOrIsEmpty(answer.Context, want) || m.State != mail.Queued {
			t.Errorf("the model got %q, and the mail is %s", answer.Context, m.State)
		}
	}
}

func TestAFailingOrLongHandlerDoesNotSilenceTheOthers(t *testing.T) {
	says := func(text string, err error) HookHandler {
		return func(context.Context, *Service, *team.Agent, client.Event, int) (string, error) { return text, err }
	}
	handlers := []HookHandler{
		says("first", nil), says(strings.Repeat("x", mail.MaxHandover), nil), says("half", io.EOF), says("", io.ErrClosedPipe), says("last", nil),
	}
	answer, err := (&Service{}).runHandlers(t.Context(), idleAgent(), []client.Event{{}}, handlers)
	if answer.Context != "first\n\nlast" || !errors.Is(err, io.EOF) {
		t.Errorf("they said %q, with the error %v", answer.Context, err)
	}
}

func TestWorkOnMailStaysUnfinishedOnlyAfterAUsageLimit(t *testing.T) {
	for _, byLimit := range []bool{false, true} {
		a := idleAgent(inTurn, func(a *team.Agent) { a.Turn.Unfinished = true })
		if failTurn(a, byLimit, noon); a.Turn.Unfinished != byLimit {
			t.Errorf("by a limit: %v; unfinished: %v", byLimit, a.Turn.Unfinished)
		}
	}
}

func TestALimitThatAHookAndARecordBothReportCountsOnce(t *testing.T) {
	a := idleAgent(inTurn)
	failTurn(a, true, ago(time.Second))
	if failTurn(a, true, noon); a.Limit.Count != 1 || !a.Limit.At.Equal(ago(time.Second)) {
		t.Errorf("the limit is %+v", a.Limit)
	}
}

func TestASessionIsCutOffIfItEndsInATurnOrUnderALimit(t *testing.T) {
	for name, before := range map[string]change{"idle": nil, "busy": inTurn, "limited": limited} {
		a := idleAgent(before)
		markGone(a, noon)
		markGone(a, noon) // A second look at the dead process changes nothing.
		if a.CutOff != (before != nil) {
			t.Errorf("%s: cut off: %v", name, a.CutOff)
		}
	}
}

func TestAnAgentContinuesTheLongestChainThatItWasGiven(t *testing.T) {
	a := idleAgent()
	if noteGiven(a, []*mail.Message{{ID: "short", Hops: 1}, {ID: "long", Hops: 9}, {ID: "last", Hops: 2}}); a.Cause != "long" {
		t.Errorf("the cause is %s", a.Cause)
	}
}

func TestACommandTakesNoMailOnceItsModelMayHaveMovedOn(t *testing.T) {
	ended := func(a *team.Agent) { a.Turn.Ended = ago(time.Second) }
	for name, test := range map[string]struct {
		agent     change
		shellWait time.Duration
		want      bool
	}{
		"it waits for good":      {nil, 0, false},
		"it still waits":         {nil, time.Minute, false},
		"it waits no longer":     {nil, 5 * time.Second, true},
		"its turn has ended":     {ended, 0, true},
		"no hook could bring it": {func(a *team.Agent) { ended(a); a.Hooked = false }, time.Second, false},
	} {
		if got := mayHaveStoppedReading(idleAgent(test.agent), ago(10*time.Second), test.shellWait, noon); got != test.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestAnAgentKeepsTheRedactedEndOfItsLastReplyUntilItsNextTurn(t *testing.T) {
	a, now := &team.Agent{}, time.Now()
	key := "-----BEGIN RSA PRIVATE KEY-----\n" + strings.Repeat("MIIEowIBAAKCAQEAx4fm7dngEmOULNmAs1IGZ9Apfzh7BkaQ1dzkmbUgpcoghucE\n", 50) +
		"-----END RSA PRIVATE KEY-----\n"
	applyHook(a, client.Event{Kind: client.Stopping, LastText: strings.Repeat("é ", 9000) + key + "Shall I\a push?\n"}, false, now)
	endTurn(a, now) // The transcript may tell of the same end again.
	words := a.Turn.LastWords
	if !strings.HasSuffix(words, " Shall I push?") || strings.Contains(words, "ghucE") || len(words) > 1000 {
		t.Errorf("its last words are %q", words)
	}
	if applyHook(a, client.Event{Kind: client.Prompted}, false, now); a.Turn.LastWords != "" {
		t.Errorf("in its next turn they are %q", a.Turn.LastWords)
	}
}
