package workspace

import (
	"context"
	"errors"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
)

// AttachOptions say what Attach shows.
type AttachOptions struct {
	Session string
	// Pane, if set, is an agent as NAME or SCOPE/NAME, or a pane's label or id.
	Pane *string
	// Notes are shown on the status line, since tmux covers what was printed before.
	Notes []string
}

// Attach shows the scope's session, or one pane, on this terminal. Outside tmux it returns only on failure.
func Attach(ctx context.Context, r *delivery.Request, opts AttachOptions) error {
	if opts.Pane != nil {
		return attachToPane(ctx, r, Target{Session: opts.Session, Name: *opts.Pane})
	}
	s, err := existingSession(ctx, r, opts.Session)
	if err != nil {
		return err
	}
	server, inTmux := s.tmuxServer()
	if !inTmux {
		return s.term.Focus(ctx, s.panes[0].Pane)
	}
	if s.isShared() {
		if err := server.Focus(ctx, s.anchor()); err != nil {
			return err
		}
	}
	return server.Attach(ctx, s.name, fitTmuxCommand(strings.Join(opts.Notes, " ")))
}

func attachToPane(ctx context.Context, r *delivery.Request, target Target) error {
	pane, err := paneOfAgentOrTarget(ctx, r, target)
	if err != nil {
		return err
	}
	live, err := locate(ctx, r.Env, pane)
	if errors.Is(err, terminal.ErrPaneGone) {
		return fault.Refuse("%s has no pane", target.Name).Coded("E403").
			WithHint("see `handoff status`; `handoff restore` brings back an agent that is gone")
	}
	if err != nil {
		return err
	}
	if err := live.term.Focus(ctx, live.Pane); err != nil {
		return err
	}
	if server, inTmux := live.term.(tmux.Server); inTmux {
		return server.Attach(ctx, live.Session, "")
	}
	return nil
}

// paneOfAgentOrTarget tries the agents first, since one may run in another terminal than the scope's session.
func paneOfAgentOrTarget(ctx context.Context, r *delivery.Request, target Target) (terminal.Pane, error) {
	if target.Session == "" {
		scope, name, qualified := strings.Cut(target.Name, "/")
		if !qualified {
			scope, name = r.Scope, target.Name
		}
		a, err := team.Get(r.DB, scope, name)
		if err != nil {
			return terminal.Pane{}, err
		}
		if a != nil {
			return a.Pane, nil
		}
	}
	found, err := FindPane(ctx, r, target.Session, target.Name)
	if err == nil {
		return found.Pane, nil
	}
	if t, findErr := task.Find(r.DB, r.Scope, target.Name); findErr == nil {
		return terminal.Pane{}, fault.Refuse("the task %s has no agent at the moment; its state is %s", t.Key, t.State).Coded("E403").
			WithHint("see where it stands with `handoff task show %s`", t.Key)
	}
	return terminal.Pane{}, err
}

// FocusPane brings a pane to the front.
func FocusPane(ctx context.Context, r *delivery.Request, target Target) error {
	p, err := FindPane(ctx, r, target.Session, target.Name)
	if err != nil {
		return err
	}
	return p.term.Focus(ctx, p.Pane)
}

// FocusAgent brings an agent's pane to the front. env is the caller's.
func FocusAgent(ctx context.Context, env proc.Env, a *team.Agent) error {
	live, err := locate(ctx, env, a.Pane)
	if errors.Is(err, terminal.ErrPaneGone) {
		return fault.Refuse("%s has no pane", a.Name).Coded("E403").WithHint("bring it back with `handoff restore %s`", a.Name)
	}
	if err != nil {
		return err
	}
	return live.term.Focus(ctx, live.Pane)
}
