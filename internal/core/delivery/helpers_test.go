package delivery

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/standin"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/rig/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// noon is the time that the tests of the rules take for now.
var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return noon.Add(-d) }

// change is what makes an agent differ from the one that idleAgent returns.
type change func(a *team.Agent)

// idleAgent returns an agent that has been idle for a minute, with these changes. A change may be nil.
func idleAgent(changes ...change) *team.Agent {
	a := &team.Agent{
		Scope: "shop", Name: "impl", Client: standin.Name, Hooked: true, State: team.Idle, Since: ago(time.Minute),
		Session: client.Session{ID: "one", Transcript: "one.jsonl"},
	}
	for _, apply := range changes {
		if apply != nil {
			apply(a)
		}
	}
	return a
}

func inTurn(a *team.Agent) {
	a.State, a.Turn = team.Busy, team.Turn{Running: true, ID: "turn", Began: ago(time.Minute)}
}

func limited(a *team.Agent) {
	a.State, a.Limit = team.Limited, team.Limit{At: ago(time.Minute), Count: 1}
}

func interrupted(a *team.Agent) { a.Turn.Interrupted = true }

func justChanged(a *team.Agent) { a.Since = ago(time.Second) }

func inState(state team.State) change { return func(a *team.Agent) { a.State = state } }

// memoryBox is a mailbox in memory.
type memoryBox struct {
	messages []*mail.Message
	notices  []string
}

func (b *memoryBox) add(body string) *mail.Message {
	m := &mail.Message{ID: mail.NewID(), Scope: "shop", From: "lead", To: "impl", Type: mail.TypeNote, Body: body, State: mail.Queued}
	b.messages = append(b.messages, m)
	return m
}

func (b *memoryBox) states() (states []mail.State) {
	for _, m := range b.messages {
		states = append(states, m.State)
	}
	return states
}

func (b *memoryBox) CountUpToOne() (count mail.Count, err error) {
	for _, m := range b.messages {
		switch m.State {
		case mail.Queued:
			count.Queued = 1
			if !m.Silent {
				count.Waking = 1
			}
		case mail.Sent:
			count.Sent = 1
		case mail.Delivered:
			count.Delivered = 1
		}
	}
	return count, nil
}

func (b *memoryBox) In(state mail.State, limit int) (found []*mail.Message, err error) {
	for _, m := range b.messages {
		if m.State == state && len(found) != limit {
			found = append(found, m)
		}
	}
	return found, nil
}

func (b *memoryBox) Move(state mail.State, messages ...*mail.Message) error {
	for _, m := range messages {
		m.State = state
	}
	return nil
}

func (b *memoryBox) Pack(messages []*mail.Message, room int) (mail.Batch, error) {
	return mail.PackWith(func(*mail.Message) error { return nil }, messages, room)
}

func (b *memoryBox) NotifySender(_ *mail.Message, text string) error {
	b.notices = append(b.notices, text)
	return nil
}

// unrestricted is a hook of the stand-in client while no switch is set.
func unrestricted(e client.Event) hookInput {
	return hookInput{
		event: e, client: standin.Client{},
		barReason:  func(*team.Agent) string { return "" },
		haltReason: func(string) string { return "" },
	}
}

// appendLines adds lines to a transcript of the stand-in client.
func appendLines(t *testing.T, path string, lines ...standin.Line) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	fixture.Must(t, err)
	defer file.Close()
	for _, line := range lines {
		fixture.Must(t, json.NewEncoder(file).Encode(line))
	}
}
