package delivery

import (
	"context"

	"handoff/internal/client/clients"
	"handoff/internal/team"
	"handoff/internal/terminal"
)

// AtRest says why an agent's pane may not be disturbed, as the typing guard sees it. Its input line must be empty.
func AtRest(ctx context.Context, a *team.Agent) error {
	_, err := newGuard(a, clients.Named(a.Client)).atRest(ctx)
	return err
}

func (g guard) atRest(ctx context.Context) (terminal.View, error) {
	view, err := g.look(ctx)
	if err == nil && !g.client.Read(view.Screen, g.agent.Session).Empty {
		err = errDraft
	}
	return view, err
}

// Submit types one line into an agent's empty input and presses Enter, under the typing guard.
func Submit(ctx context.Context, a *team.Agent, line string) error {
	g := newGuard(a, clients.Named(a.Client))
	view, err := g.atRest(ctx)
	if err == nil {
		err = g.term.Paste(ctx, a.Pane, view, line)
	}
	if err != nil {
		return err
	}
	return g.enter(ctx, line, func() error { return nil })
}
