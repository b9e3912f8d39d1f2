package delivery

import (
	"context"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/platform/screen"
	"handoff/internal/platform/watch"
	"handoff/internal/terminal/terminals"
)

// redrawTime is how long a screen that is not known is given to become one that is.
const redrawTime = 150 * time.Millisecond

// ReadScreen returns an agent's screen and what its client's rule makes of it. It reports false if there is nothing to read:
// the agent has no pane, another program has its terminal, or nothing is drawn yet.
func ReadScreen(ctx context.Context, a *team.Agent) (screen.Screen, client.ScreenState, bool) {
	s, state, ok := readScreenOnce(ctx, a)
	if ok && state.Activity == client.Unknown && watch.Pause(ctx, redrawTime) == nil {
		return readScreenOnce(ctx, a) // The first look may have caught the client while it drew.
	}
	return s, state, ok
}

func readScreenOnce(ctx context.Context, a *team.Agent) (screen.Screen, client.ScreenState, bool) {
	term := terminals.Of(a.Pane, a.Session.Env)
	if term == nil {
		return screen.Screen{}, client.ScreenState{}, false
	}
	view, err := term.Look(ctx, a.Pane)
	p, _ := a.Process.Info()
	if err != nil || !p.HasTerminal(view.TTY) || strings.TrimSpace(view.String()) == "" {
		return screen.Screen{}, client.ScreenState{}, false
	}
	return view.Screen, clients.Named(a.Client).ReadScreen(view.Screen, a.Session), true
}
