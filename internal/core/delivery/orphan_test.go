package delivery

import (
	"context"
	"os"
	"testing"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/client/standin"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/store"
)

// killedClient gives the agent a process that has ended, and returns the origin of a hook that this left running.
func (b bench) killedClient() Origin {
	process := proc.Info{ID: proc.ID{PID: 1 << 30}, TTY: 1}
	b.change(func(a *team.Agent) { a.Process = process.ID })
	return Origin{Client: clients.Named(standin.Name), Process: process}
}

// startAgain enrols the agent as a start does before it opens the pane, or as the launcher in that pane does.
func (b bench) startAgain(launcher proc.ID) {
	session := b.agent().Session
	session.ID = ""
	b.must(b.DB.Write(func(tx store.Q) error {
		_, err := b.Enrol(tx, Enrolment{Key: b.key, Client: standin.Name, Session: session, Process: launcher, Launcher: launcher, State: team.Starting})
		return err
	}))
}

func TestAHookThatOutlivesItsClientLeavesTheNextLaunchAlone(t *testing.T) {
	self, _ := proc.Get(os.Getpid())
	for name, launcher := range map[string]proc.ID{"reserved": {}, "launched": self.ID} {
		for _, needsBinding := range []bool{false, true} {
			b := newBench(t, standin.Name)
			from, m := b.killedClient(), b.send("for the next session")
			found := b.change(func(a *team.Agent) { a.Hooked = !needsBinding })
			handler := func(context.Context, *Service, *team.Agent, client.Event, int) (string, error) {
				b.startAgain(launcher)
				return "", nil
			}
			handlers := []HookHandler{handler}
			if needsBinding {
				b.startAgain(launcher)
				handlers = nil
			}
			_, err := b.OnEvent(t.Context(), found, client.Event{Kind: client.Prompted, Session: "one"}, from, handlers...)
			b.must(err)
			if a := b.agent(); a.State != team.Starting || a.Hooked || a.Process != launcher || b.stateOf(m) != mail.Queued {
				t.Errorf("%s, binding %v: the agent is %s in %v, and its mail is %s", name, needsBinding, a.State, a.Process, b.stateOf(m))
			}
		}
	}
}

func TestAReservedNameGoesOnlyToALiveClient(t *testing.T) {
	b := newBench(t, standin.Name)
	killed := b.killedClient().Process
	b.startAgain(proc.ID{})
	self, _ := proc.Get(os.Getpid())
	for name, test := range map[string]struct {
		process proc.Info
		want    bool
	}{
		"the killed client":                    {killed, false},
		"no process":                           {proc.Info{}, false},
		"the process that adopted the hook":    {proc.Info{ID: self.ID, Name: "init"}, false},
		"a client that the person has resumed": {proc.Info{ID: self.ID, TTY: 1}, true},
	} {
		from := Origin{Client: clients.Named(standin.Name), Process: test.process}
		a, err := b.findAgent(client.Event{Kind: client.Prompted, Session: "one"}, from, func() []proc.Info { return nil })
		b.must(err)
		if (a != nil) != test.want {
			t.Errorf("%s: got the name: %v", name, a != nil)
		}
	}
}
