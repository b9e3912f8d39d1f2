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

// Each of these steps gives up mail that has no proof. The proof is on disk, unread, and followed by more than
// a read of the transcript's tail would cover.
func TestMailIsQueuedAgainOnlyAfterTheTranscriptIsReadToItsEndInTheSameTransaction(t *testing.T) {
	enrolment := Enrolment{Key: team.Key{Scope: "shop", Name: "impl"}, Client: standin.Name, State: team.Idle, Session: client.Session{ID: "two"}}
	commit := func(b bench, step func(tx store.Q, a *team.Agent) error) error {
		_, err := b.Update(b.key, step)
		return err
	}
	steps := map[string]func(b bench) error{
		"the courier finds the agent idle": func(b bench) error {
			_, err := b.commitLook(b.key, observation{at: b.Now(), alive: true})
			return err
		},
		"the courier's look is outdated": func(b bench) error {
			_, err := b.commitLook(b.key, observation{alive: true})
			return err
		},
		"the process has died": func(b bench) error {
			return commit(b, func(tx store.Q, a *team.Agent) error { return b.commitObservation(tx, a, observation{at: b.Now()}) })
		},
		"the session ends": func(b bench) error {
			return commit(b, func(tx store.Q, a *team.Agent) error {
				return b.commitHook(tx, a, client.Event{Kind: client.Ended}, standin.Client{}, &client.Answer{})
			})
		},
		"the context is compacted": func(b bench) error {
			return commit(b, func(tx store.Q, a *team.Agent) error {
				return b.commitHook(tx, a, client.Event{Kind: client.Started, Dropped: true}, standin.Client{}, &client.Answer{})
			})
		},
		"a new session is bound": func(b bench) error {
			_, err := b.rebind(b.agent(), client.Event{Kind: client.Started, Session: "two"}, Origin{Client: standin.Client{}})
			return err
		},
		"the name is enrolled anew": func(b bench) error {
			return b.DB.Write(func(tx store.Q) error {
				_, err := b.Enrol(tx, enrolment)
				return err
			})
		},
		"a successor takes the name": func(b bench) error {
			b.must(ExpectSuccessor(b.DB, "document", enrolment))
			_, err := b.PromoteSuccessor(&Successor{Enrolment: enrolment}, "two")
			return err
		},
		"the agent fetches its mail": func(b bench) error {
			return commit(b, func(tx store.Q, a *team.Agent) error { return b.within(tx, a).requeueForFetch() })
		},
	}
	for name, step := range steps {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, standin.Name)
			m := b.send("only once")
			text := b.hook(client.Event{Kind: client.ToolsDone})
			a := b.change(func(a *team.Agent) {
				a.State, a.Turn = team.Idle, team.Turn{}
				a.Since, a.Handover.At = time.Now().Add(-time.Minute), time.Now().Add(-time.Minute)
			})
			filler := standin.Line{Type: "tool", Text: strings.Repeat("x", transcriptTail)}
			appendLines(t, a.Session.Transcript, filler, standin.Line{Type: "context", Text: text}, filler, standin.Line{Type: "reply"})
			b.must(step(b))
			if state := b.stateOf(m); state != mail.Read {
				t.Errorf("the message is %s", state)
			}
		})
	}
}
