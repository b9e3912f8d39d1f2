package workspace

import (
	"context"
	"errors"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
)

// AttachTo shows one pane on this terminal: an agent's, given as NAME or SCOPE/NAME, or one with that label or id.
// Outside tmux it returns only on failure.
func AttachTo(ctx context.Context, d *delivery.Request, session, target string) error {
	pane, err := paneOf(ctx, d, session, target)
	if err != nil {
		return err
	}
	term, listed, err := locate(ctx, pane, fresh())
	if errors.Is(err, terminal.ErrPaneGone) {
		return fault.Refuse("%s has no pane", target).Coded("E403").WithHint("see `handoff status`; `handoff restore` brings back an agent that is gone")
	}
	if err != nil {
		return err
	}
	if err := term.Focus(ctx, listed.Pane); err != nil {
		return err
	}
	if server, inTmux := term.(tmux.Server); inTmux {
		return server.Attach(ctx, listed.Session, "")
	}
	return nil
}

func paneOf(ctx context.Context, d *delivery.Request, session, target string) (terminal.Pane, error) {
	scope, name, qualified := strings.Cut(target, "/")
	if !qualified {
		scope, name = d.Scope, target
	}
	if session == "" {
		a, err := team.Get(d.DB, scope, name)
		if err != nil {
			return terminal.Pane{}, err
		}
		if a != nil {
			return a.Pane, nil
		}
	}
	found, err := FindPane(ctx, d, session, target)
	return found.Pane, err
}
