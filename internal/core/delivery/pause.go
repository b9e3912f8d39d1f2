package delivery

import (
	"context"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// Pause keeps an agent's mail and rings from it, since each would cost a request. An empty reason lifts the pause.
// It returns the agent as it then is.
func (s *Service) Pause(a *team.Agent, reason string) (*team.Agent, error) {
	if a.Pause.Reason == reason {
		return a, nil
	}
	return s.Update(a.Key(), func(_ store.Q, a *team.Agent) error {
		a.Pause = team.Pause{}
		if reason != "" {
			a.Pause = team.Pause{Reason: reason, At: s.Now()}
		}
		return nil
	})
}

// EndTurn notes that a hook's answer has ended the agent's turn, after which its client fires no other hook.
func (s *Service) EndTurn(a *team.Agent) error {
	return s.updateAgent(a.Key(), func(a *team.Agent) { endTurn(a, s.Now()) })
}

// PersonIsAt reports whether a person is typing in the agent's pane, or has left a draft there.
func PersonIsAt(ctx context.Context, a *team.Agent) bool {
	g := newGuard(a, clients.Named(a.Client))
	if g.term == nil {
		return false
	}
	view, err := g.term.Look(ctx, a.Pane)
	if err != nil {
		return false
	}
	state := g.client.ReadScreen(view.Screen, a.Session)
	showsInput := state.Activity == client.Waiting || state.Activity == client.Working
	hasDraft := showsInput && !state.Empty
	return view.Attended || hasDraft
}
