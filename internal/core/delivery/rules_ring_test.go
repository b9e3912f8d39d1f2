package delivery

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
)

func TestARingIsDueOnlyForAFreeAgentWithAReasonToWake(t *testing.T) {
	waking, delivered := mail.Count{Queued: 1, Waking: 1}, mail.Count{Delivered: 1}
	for name, test := range map[string]struct {
		agent change
		count mail.Count
		in    ringInput
		want  bool
	}{
		"waking mail":                  {count: waking, want: true},
		"silent mail":                  {count: mail.Count{Queued: 1}},
		"an unproved hand-over":        {count: mail.Count{Queued: 1, Waking: 1, Sent: 1}},
		"a running turn":               {agent: inTurn, count: waking, in: ringInput{selfReported: true}},
		"background work, by its word": {agent: inState(team.Busy), count: waking, in: ringInput{selfReported: true}, want: true},
		"busy by its screen":           {agent: inState(team.Busy), count: waking},
		"a dialog":                     {agent: inState(team.Blocked), count: waking},
		"starting":                     {agent: inState(team.Starting), count: waking},
		"gone":                         {agent: inState(team.Gone), count: waking},
		"unanswered mail":              {count: delivered, want: true},
		"a reply may yet be written":   {agent: justChanged, count: delivered},
		"unanswered mail after Esc":    {agent: interrupted, count: delivered},
		"new mail after Esc":           {agent: interrupted, count: waking, want: true},
		"an open request alone":        {in: ringInput{owesAnswer: true}},
		"during a limit":               {agent: limited, count: waking, in: ringInput{limitPause: time.Hour}},
		"a request after a limit":      {agent: limited, in: ringInput{owesAnswer: true, limitPause: time.Minute}, want: true},
		"nothing after a limit":        {agent: limited},
		"a limit's dialog":             {agent: func(a *team.Agent) { limited(a); a.Limit.Dialog = true }, count: waking},
	} {
		if got := isRingDue(idleAgent(test.agent), test.count, test.in, noon); got != test.want {
			t.Errorf("%s: due: %v", name, got)
		}
	}
}

func TestUnheardRingsWaitForTheirTimeoutAndThenBackOff(t *testing.T) {
	a, now := idleAgent(), noon
	var pauses []int
	for range 10 {
		recordRing(a, now, 5*time.Second, now)
		seconds := 0
		for ; !isRingDue(a, mail.Count{Waking: 1}, ringInput{}, now); seconds++ {
			now = now.Add(time.Second)
		}
		pauses = append(pauses, seconds)
	}
	if want := []int{5, 5, 5, 8, 16, 32, 64, 128, 256, 256}; !slices.Equal(pauses, want) {
		t.Errorf("the pauses are %v seconds, want %v", pauses, want)
	}
}

func TestARingWhoseTurnHasAlreadyEndedIsNoMiss(t *testing.T) {
	a := idleAgent(func(a *team.Agent) { a.Ring.Answered = ago(time.Second) })
	if recordRing(a, ago(2*time.Second), time.Minute, noon); pauseAfterRing(a) != 0 || a.Ring.Unheard != 0 {
		t.Errorf("the ring is recorded as %+v", a.Ring)
	}
}

func TestNoWaitOutlastsAClockThatWasSetBack(t *testing.T) {
	a := idleAgent()
	recordRing(a, noon, time.Hour, noon)
	if !isRingDue(a, mail.Count{Waking: 1}, ringInput{}, ago(24*time.Hour)) {
		t.Error("a day earlier, the next ring is not due")
	}
	if isRingDue(a, mail.Count{Waking: 1}, ringInput{}, ago(time.Millisecond)) {
		t.Error("two clocks that differ by a millisecond count as a jump")
	}
}

func TestALimitIsWaitedOutUntilItsResetOrEverLonger(t *testing.T) {
	for _, test := range []struct {
		limit team.Limit
		want  time.Duration
	}{
		{team.Limit{At: noon, Count: 1}, time.Minute},
		{team.Limit{At: noon, Count: 3}, 4 * time.Minute},
		{team.Limit{At: noon, Count: 99}, 32 * time.Minute},
		{team.Limit{At: noon, Count: 3, Resets: noon.Add(time.Hour)}, time.Hour + time.Second},
		{team.Limit{At: noon, Count: 1, Resets: ago(time.Hour)}, time.Minute},
	} {
		if got := pauseAfterLimit(test.limit, 60); got != test.want {
			t.Errorf("%+v: the pause is %s, want %s", test.limit, got, test.want)
		}
	}
}

func TestRingMethodsAreTriedInTurnWhereTheyCanWork(t *testing.T) {
	ring := func(context.Context, string) error { return nil }
	methods := []client.RingMethod{{Kind: client.BySocket, Ring: ring}, {Kind: client.ByQueue, Ring: ring, IgnoredAfterEsc: true}, client.TypedRing()}
	unheard := func(n int) change { return func(a *team.Agent) { a.Ring.Unheard = n } }
	for name, test := range map[string]struct {
		agent    change
		switched bool
		want     string
	}{
		"at first":           {nil, false, "sqk"},
		"once unheard":       {unheard(1), false, "sqk"},
		"twice unheard":      {unheard(2), false, "qks"},
		"all twice unheard":  {unheard(6), false, "sqk"},
		"after Esc":          {interrupted, false, "sk"},
		"without a pane":     {func(a *team.Agent) { a.Pane.ID = "" }, false, "sq"},
		"an unknown session": {func(a *team.Agent) { a.Hooked, a.Session.ID = false, "" }, false, "k"},
		"another in front":   {nil, true, "k"},
	} {
		got := ""
		for _, method := range orderRingMethods(idleAgent(func(a *team.Agent) { a.Pane.ID = "%1" }, test.agent), methods, test.switched) {
			got += string(method.Kind)
		}
		if got != test.want {
			t.Errorf("%s: the order is %q, want %q", name, got, test.want)
		}
	}
}

func TestRingsAreCountedByTheHour(t *testing.T) {
	a := idleAgent()
	for minutes := 3; minutes > 0; minutes-- {
		at := ago(time.Duration(minutes) * time.Minute)
		recordRing(a, at, 0, at)
	}
	if !isRungTooOften(a, 3, noon) || isRungTooOften(a, 4, noon) || isRungTooOften(a, 0, noon) {
		t.Errorf("three rings are counted as %+v", a.Ring)
	}
	nextHour := noon.Add(time.Hour)
	if recordRing(a, nextHour, 0, nextHour); a.Ring.InHour != 1 {
		t.Errorf("an hour later it has had %d rings", a.Ring.InHour)
	}
}

func TestThePersonHearsWhyThreeRingsCameToNothing(t *testing.T) {
	for want, agent := range map[string]*team.Agent{
		"hooks may be off": {Ring: team.Ring{Unheard: 3, Misses: 3}},
		"no reply":         {Ring: team.Ring{Misses: 3}},
	} {
		if err := whyRingsFail(agent); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: the reason is %v", agent.Ring, err)
		}
	}
	if err := whyRingsFail(idleAgent(limited, func(a *team.Agent) { a.Ring.Misses = 3 })); err != nil {
		t.Errorf("under a usage limit, the reason is %v", err)
	}
}

func TestTheCourierHurriesOnlyWhileAChangeIsExpected(t *testing.T) {
	for name, test := range map[string]struct {
		agent *team.Agent
		count mail.Count
		want  time.Duration
	}{
		"a record is on its way":  {idleAgent(justChanged), mail.Count{Delivered: 1}, soon},
		"it has long been missed": {idleAgent(), mail.Count{Delivered: 1}, later},
		"a fresh hand-over":       {idleAgent(inTurn, func(a *team.Agent) { a.Handover = team.Handover{Mark: "m", At: noon} }), mail.Count{}, soon},
		"the turn's last moment":  {idleAgent(inState(team.Busy), justChanged), mail.Count{Waking: 1}, soon},
		"a running turn":          {idleAgent(inTurn, justChanged), mail.Count{Waking: 1}, later},
	} {
		if got := nextLook(test.agent, test.count, noon); got != test.want {
			t.Errorf("%s: it looks again after %s", name, got)
		}
	}
}

func TestAnIdleAgentsScreenIsReadOnlyIfItMayBeRung(t *testing.T) {
	waking := mail.Count{Waking: 1}
	if !shouldReadScreen(idleAgent(), waking, false) || !shouldReadScreen(idleAgent(inState(team.Blocked)), mail.Count{}, true) {
		t.Error("a screen that matters is not read")
	}
	if shouldReadScreen(idleAgent(), waking, true) || shouldReadScreen(idleAgent(interrupted), mail.Count{Delivered: 1}, false) {
		t.Error("a screen is read although no ring can follow")
	}
}

func TestAScreenIsLeftToTheHooksJustAfterALaunchOrAPrompt(t *testing.T) {
	launched := func(since time.Duration, hooked bool) change {
		return func(a *team.Agent) { a.State, a.Launched, a.Hooked = team.Starting, ago(since), hooked }
	}
	justPrompted := func(a *team.Agent) { inTurn(a); a.Turn.Began = noon }
	for name, test := range map[string]struct {
		agent    change
		hookless bool
		want     bool
	}{
		"just launched":               {agent: launched(0, false), want: true},
		"no hook by the next look":    {agent: launched(later, false)},
		"its first hook has come":     {agent: launched(0, true)},
		"a client that has no hooks":  {agent: launched(0, false), hookless: true},
		"the clock was set back":      {agent: launched(-time.Hour, false)},
		"just prompted":               {agent: justPrompted, want: true},
		"a dialog as the turn begins": {agent: func(a *team.Agent) { justPrompted(a); a.State = team.Blocked }},
		"busy after a short turn":     {agent: func(a *team.Agent) { justPrompted(a); a.Turn.Running = false }},
		"a long turn":                 {agent: inTurn},
	} {
		if got := isTooEarlyToRead(idleAgent(test.agent), client.Traits{Hookless: test.hookless}, noon); got != test.want {
			t.Errorf("%s: too early: %v", name, got)
		}
	}
}
