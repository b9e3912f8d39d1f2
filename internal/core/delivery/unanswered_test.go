package delivery

import (
	"strings"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/standin"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// debt is a bench on which impl has read a task from lead.
type debt struct {
	bench
	task *mail.Message
}

func newDebt(t *testing.T) debt {
	b := debt{bench: newBench(t, standin.Name)}
	for _, name := range []string{"lead", "audit"} {
		b.must(team.Save(b.DB, &team.Agent{Scope: "shop", Name: name, Client: standin.Name, State: team.Busy, Session: client.Session{ID: name}}))
	}
	b.task = b.post("lead", "impl", mail.TypeTask)
	b.must(mail.Backdate(b.DB, b.task, mail.Time{Time: time.Now().Add(-time.Hour)}))
	b.must(mail.Move(b.DB, mail.Read, b.task))
	b.change(func(a *team.Agent) { a.Cause, a.Turn.Began = b.task.ID, time.Now() })
	return b
}

func (b debt) post(from, to, kind string) *mail.Message {
	m := &mail.Message{Scope: "shop", From: from, To: to, Type: kind, Body: "Which currency?"}
	_, err := mail.Add(b.DB, m)
	b.must(err)
	return m
}

// after puts impl in a state for a time, and demands how many notices with a text lead has had in all.
func (b debt) after(state team.State, d time.Duration, text string, want int) {
	b.t.Helper()
	_, err := b.Update(b.key, func(tx store.Q, a *team.Agent) error {
		if state == team.Gone {
			return b.endSession(tx, a)
		}
		a.State, a.Since = state, time.Now().Add(-d)
		return b.notifyUnanswered(tx, a)
	})
	b.must(err)
	notices, err := mail.Replies(b.DB, b.task.ID)
	b.must(err)
	b.must(mail.LoadBodies(b.DB, notices...))
	got := 0
	for _, m := range notices {
		got += strings.Count(m.Body, text)
	}
	if got != want {
		b.t.Fatalf("lead has %d notices with %q, want %d", got, text, want)
	}
}

func TestWaitingForAnAnswerIsNoSilence(t *testing.T) {
	for _, asked := range []string{team.User, "lead", "audit"} {
		t.Run(asked, func(t *testing.T) {
			b := newDebt(t)
			question := b.post("impl", asked, mail.TypeQuestion)
			b.after(team.Idle, time.Hour, toldStopped, 0)
			b.must(mail.Move(b.DB, mail.Done, question))
			b.after(team.Idle, time.Hour, toldStopped, 1)
		})
	}
}

func TestAnAgentThatThePersonSteersIsLeftToThem(t *testing.T) {
	for name, steer := range map[string]func(*team.Agent){
		"interrupted": func(a *team.Agent) { a.Turn.Interrupted = true },
		"prompted":    func(a *team.Agent) { a.Cause = "" },
	} {
		t.Run(name, func(t *testing.T) {
			b := newDebt(t)
			b.change(steer)
			b.after(team.Idle, time.Minute, toldStopped, 0)
			b.after(team.Idle, steerTime, "The user interrupted or prompted it", 1)
		})
	}
}

func TestASuccessorsFirstPromptIsNoSteering(t *testing.T) {
	b := newDebt(t)
	b.change(func(a *team.Agent) {
		a.Cause, a.Launched, a.Turn.Began = "", time.Now().Add(10*time.Millisecond), time.Now().Add(20*time.Millisecond)
	})
	b.after(team.Idle, time.Minute, toldStopped, 1)
}

func TestEachDeathAndEachLimitIsReportedOnce(t *testing.T) {
	for state, text := range map[team.State]string{team.Gone: toldGone, team.Limited: toldLimited} {
		t.Run(string(state), func(t *testing.T) {
			b := newDebt(t)
			b.after(state, 0, text, 1)
			b.after(state, 0, text, 1)
			b.after(team.Busy, 0, text, 1)
			b.after(state, 0, text, 2)
		})
	}
}

// A launch enrols its agent twice, and each time ends what stood under the name.
func TestALaunchThatHasNotComeUpIsNoFurtherDeath(t *testing.T) {
	b := newDebt(t)
	b.after(team.Gone, 0, toldGone, 1)
	b.change(func(a *team.Agent) { a.Hooked = false })
	b.after(team.Starting, 0, toldGone, 1)
	b.after(team.Gone, 0, toldGone, 1)
}

func TestAHandBackInAFileIsNoSilenceWhileItIsReviewed(t *testing.T) {
	b := newDebt(t)
	report := b.post(team.File, "audit", mail.TypeNote)
	b.after(team.Idle, time.Minute, toldStopped, 0)
	b.must(mail.Move(b.DB, mail.Done, report))
	b.after(team.Idle, time.Minute, toldStopped, 1)
}

func TestStatusListsWhatThePersonHasReadAndNotAnswered(t *testing.T) {
	b := newDebt(t)
	question := b.post("impl", team.User, mail.TypeQuestion)
	b.must(mail.Move(b.DB, mail.Read, question))
	s, err := (&Request{Service: b.Service, Caller: Caller{Kind: KindPerson}, Scope: "shop"}).Describe(nil)
	b.must(err)
	if want := (OpenQuestion{ID: question.ID, Scope: "shop", From: "impl", Type: "question", Summary: "Which currency?"}); len(s.Asked) != 1 || s.Asked[0] != want {
		t.Errorf("the person is asked %+v", s.Asked)
	}
}
