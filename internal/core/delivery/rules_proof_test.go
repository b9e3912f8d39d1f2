package delivery

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/standin"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/rig/fixture"
)

const handedText = "Mail for impl\r\nwith its whole body"

func awaitsProof(a *team.Agent) {
	a.Handover = team.Handover{Mark: "mark", Text: handedText, At: ago(time.Minute)}
}

func TestOnlyARecordOfTheWholeTextProvesAHandOver(t *testing.T) {
	for name, test := range map[string]struct {
		record client.Record
		want   bool
	}{
		"the text":                {client.Record{Mark: client.Given, Text: handedText}, true},
		"after other words":       {client.Record{Mark: client.Given, Text: "Briefing\n\n" + handedText}, true},
		"with other line ends":    {client.Record{Mark: client.Given, Text: strings.ReplaceAll(handedText, "\r", "\n")}, true},
		"cut short":               {client.Record{Mark: client.Given, Text: handedText[:20]}, false},
		"quoted in another kind":  {client.Record{Text: handedText}, false},
		"a reply without records": {client.Record{Mark: client.Replied}, false},
	} {
		a := idleAgent(awaitsProof)
		proved := applyRecord(a, test.record, noon).proved == "mark"
		if cleared := a.Handover.Mark == ""; proved != test.want || cleared != test.want {
			t.Errorf("%s: proved: %v, and the hand-over is %+v", name, proved, a.Handover)
		}
	}
}

func TestMailThatEscCanTakeBackIsProvedOnlyByAnAnswerThatDescendsFromIt(t *testing.T) {
	given := client.Record{Mark: client.Given, Text: handedText, ID: "1", Parent: "0"}
	for name, test := range map[string]struct {
		after []client.Record
		want  bool
	}{
		"no answer":                   {nil, false},
		"an answer to it":             {[]client.Record{{ID: "2", Parent: "1"}, {Mark: client.Replied, ID: "3", Parent: "2"}}, true},
		"an API error after it":       {[]client.Record{{Mark: client.Errored, ID: "2", Parent: "1"}}, true},
		"an answer on another branch": {[]client.Record{{ID: "2", Parent: "0"}, {Mark: client.Replied, ID: "3", Parent: "2"}}, false},
	} {
		a := idleAgent(awaitsProof, func(a *team.Agent) { a.Handover.Revocable = true })
		proved := false
		for _, record := range append([]client.Record{given}, test.after...) {
			proved = applyRecord(a, record, noon).proved != ""
		}
		if proved != test.want {
			t.Errorf("%s: proved: %v", name, proved)
		}
	}
}

func TestAReplyReadsDeliveredMailAndACompactionQueuesItAgain(t *testing.T) {
	for mark, want := range map[client.Mark]mail.State{client.Replied: mail.Read, client.Forgotten: mail.Queued, client.Errored: "", client.Aborted: ""} {
		if got := applyRecord(idleAgent(inTurn), client.Record{Mark: mark, Turn: "turn"}, noon).delivered; got != want {
			t.Errorf("after a record with the mark %d, delivered mail becomes %q", mark, got)
		}
	}
}

func TestOnlyTheRunningTurnsOwnRecordEndsIt(t *testing.T) {
	for _, test := range []struct {
		record client.Record
		want   team.State
	}{
		{client.Record{Mark: client.TurnEnded, Turn: "turn"}, team.Idle},
		{client.Record{Mark: client.Aborted, Turn: "turn"}, team.Idle},
		{client.Record{Mark: client.Errored, Turn: "turn", Limited: true}, team.Limited},
		{client.Record{Mark: client.TurnEnded, Turn: "the one before"}, team.Busy},
		{client.Record{Mark: client.Errored, Limited: true}, team.Busy},
	} {
		a := idleAgent(inTurn)
		if applyRecord(a, test.record, noon); a.State != test.want {
			t.Errorf("after %+v it is %s", test.record, a.State)
		}
	}
}

func TestAHandOverIsLostOnlyAfterTheAgentHasRestedForAWhile(t *testing.T) {
	for name, test := range map[string]struct {
		agent change
		want  bool
	}{
		"idle":             {nil, true},
		"limited":          {limited, true},
		"busy":             {inTurn, false},
		"in a dialog":      {inState(team.Blocked), false},
		"only just idle":   {justChanged, false},
		"just handed over": {func(a *team.Agent) { a.Handover.At = ago(time.Second) }, false},
	} {
		if got := isHandoverLost(idleAgent(awaitsProof, test.agent), noon); got != test.want {
			t.Errorf("%s: lost: %v", name, got)
		}
	}
}

func TestMailDiesWhenTheModelHasGoneOnWithoutItThreeTimes(t *testing.T) {
	box := &memoryBox{}
	m := box.add("hello")
	tx := agentTx{agent: idleAgent(), box: box, now: time.Now}
	var states []mail.State
	for _, modelRan := range []bool{true, false, false, true, true} {
		m.State, m.Mark, tx.agent.Handover = mail.Sent, "mark", team.Handover{Mark: "mark", Ran: modelRan}
		fixture.Must(t, tx.requeueHandover())
		states = append(states, m.State)
	}
	if slices.Index(states, mail.Dead) != 4 || len(box.notices) != 1 || !strings.Contains(box.notices[0], "handoff retry "+m.ID) {
		t.Errorf("its states were %v, and its sender was told %q", states, box.notices)
	}
}

func TestSentMailIsQueuedAgainOnlyIfNothingCanConfirmIt(t *testing.T) {
	box := &memoryBox{messages: []*mail.Message{
		{State: mail.Sent, Mark: "mark"},
		{State: mail.Sent, Mark: "of a forgotten hand-over"},
		{State: mail.Sent, Mark: fetchMark + "recent", Updated: ago(fetchLease - time.Second)},
		{State: mail.Sent, Mark: fetchMark + "old", Updated: ago(fetchLease)},
	}}
	tx := agentTx{agent: idleAgent(inTurn, awaitsProof), box: box, now: func() time.Time { return noon }}
	fixture.Must(t, tx.requeueOverdue())
	if want := []mail.State{mail.Sent, mail.Queued, mail.Sent, mail.Queued}; !slices.Equal(box.states(), want) {
		t.Errorf("the mail is %v, want %v", box.states(), want)
	}
}

// handedOver returns the transaction of an agent with a transcript, and the text with which its one message went out.
func handedOver(t *testing.T) (agentTx, *mail.Message, string) {
	box := &memoryBox{}
	m := box.add("hello")
	tx := agentTx{agent: idleAgent(), box: box, now: time.Now}
	tx.agent.Session.Transcript = filepath.Join(t.TempDir(), "one.jsonl")
	var answer client.Answer
	_, err := tx.followHook(unrestricted(client.Event{Kind: client.ToolsDone}), &answer)
	fixture.Must(t, err)
	return tx, m, answer.Context
}

func TestAHalfWrittenRecordIsReadWhenItIsWhole(t *testing.T) {
	tx, m, text := handedOver(t)
	path := tx.agent.Session.Transcript
	appendLines(t, path, standin.Line{Type: "context", Text: text})
	whole := fixture.Read(t, path)
	for _, step := range []struct {
		content string
		want    mail.State
	}{{whole[:len(whole)/2], mail.Sent}, {whole, mail.Delivered}} {
		fixture.Write(t, path, step.content)
		if fixture.Must(t, tx.readTranscript()); m.State != step.want {
			t.Fatalf("with %d of %d bytes it is %s", len(step.content), len(whole), m.State)
		}
	}
}

func TestMailThatWasCutFromTheTranscriptBeforeAReplyIsQueuedAgain(t *testing.T) {
	tx, m, text := handedOver(t)
	appendLines(t, tx.agent.Session.Transcript, standin.Line{Type: "context", Text: text})
	fixture.Must(t, tx.readTranscript())
	fixture.Write(t, tx.agent.Session.Transcript, "{}\n")
	if fixture.Must(t, tx.readTranscript()); m.State != mail.Queued {
		t.Errorf("it is %s", m.State)
	}
}
