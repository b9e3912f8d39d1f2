package taskagent

import (
	"testing"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
)

// resting returns the sighting of a worker that ended a turn on its task a minute ago.
func resting() sighting {
	now := time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	a := &team.Agent{Name: "cart", Hooked: true, State: team.Idle, Launched: now.Add(-time.Hour), Since: now.Add(-time.Minute), Cause: "mail"}
	a.Turn = team.Turn{Began: now.Add(-2 * time.Minute), Ended: a.Since, LastWords: "You've hit your usage limit"}
	a.Session.Duty.Knows = "task"
	return sighting{agent: a, now: now}
}

func (s *sighting) hitLimit(resetsIn time.Duration, dialog bool) {
	s.agent.State = team.Limited
	s.agent.Limit = team.Limit{At: s.now.Add(-time.Hour), Resets: s.now.Add(resetsIn), Dialog: dialog}
}

func (s *sighting) ask(ago time.Duration) {
	s.question = &mail.Message{ID: "q", Body: "Tax first?", Created: mail.Time{Time: s.now.Add(-ago)}}
}

func TestWhatIsSeenOfALiveAgent(t *testing.T) {
	type want struct {
		activity                    task.Activity
		personActed, needsSuccessor bool
	}
	idle, busy, asking := want{activity: task.Idle}, want{activity: task.Busy}, want{activity: task.Asking}
	theirs := want{activity: task.Idle, personActed: true}
	cases := []struct {
		name   string
		change func(*sighting)
		want   want
	}{
		{"it only speaks of a limit", func(*sighting) {}, idle},
		{"it starts", func(s *sighting) { s.agent.State = team.Starting }, busy},
		{"mail is queued", func(s *sighting) { s.mail = mail.Count{Queued: 1, Waking: 1} }, busy},
		{"silent mail is queued", func(s *sighting) { s.mail.Queued = 1 }, idle},
		{"its gate runs", func(s *sighting) { s.gateRuns = true }, busy},
		{"it has a job", func(s *sighting) { s.agent.Session.HasJob = true }, busy},
		{"its job never ends", func(s *sighting) { s.agent.Session.HasJob, s.now = true, s.now.Add(jobTime) }, idle},
		{"a dialog is open", func(s *sighting) { s.stall = delivery.Stall{Text: "trust?"} }, asking},
		{"it has asked", func(s *sighting) { s.ask(90 * time.Second) }, asking},
		{"the person answered in its pane", func(s *sighting) { s.ask(time.Hour); s.agent.Cause = "" }, theirs},
		{"the person pressed Esc", func(s *sighting) { s.agent.Turn.Interrupted, s.mail.Delivered = true, 1 }, theirs},
		{"that may yet be an error", func(s *sighting) { s.agent.Turn.Interrupted, s.agent.Turn.Ended = true, s.now }, idle},
		{"we have written since", func(s *sighting) { s.agent.Cause, s.mail.Sent = "", 1 }, busy},
		{"only its launch has prompted it", func(s *sighting) { s.agent.Cause, s.agent.Session.Duty.Knows = "", "" }, idle},
		{"it is limited", func(s *sighting) { s.hitLimit(time.Hour, true) }, want{activity: task.Limited}},
		{"the end of its limit may yet be recorded", func(s *sighting) { s.agent.State, s.agent.Limit.At = team.Limited, s.now }, busy},
		{"that never was", func(s *sighting) { s.agent.State, s.agent.Limit.At = team.Limited, s.now.Add(-recordTime) }, want{activity: task.Limited}},
		{"its limit has just ended", func(s *sighting) { s.hitLimit(-time.Second, false) }, busy},
		{"nothing has woken it", func(s *sighting) { s.hitLimit(-2*wakeTime, false) }, want{task.Idle, false, true}},
		{"its limit's dialog outlasts the limit", func(s *sighting) { s.hitLimit(-time.Second, true) }, want{task.Idle, false, true}},
	}
	for _, c := range cases {
		s := resting()
		c.change(&s)
		session := s.session()
		if got := (want{session.Activity, session.PersonActed, session.NeedsSuccessor}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestABusyAgentsSignOfLifeIsItsTranscript(t *testing.T) {
	s := resting()
	s.agent.State, s.written, s.contextUsed = team.Busy, s.now.Add(-time.Second), fullPercent
	if session := s.session(); !session.Since.Equal(s.written) || !session.ContextFull {
		t.Errorf("got %+v", session)
	}
}
