package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
)

// ErrNoTerminal is within the refusal of Open when there is no pane to open another beside.
var ErrNoTerminal = errors.New("there is no tmux or iTerm2 pane to open one beside")

// OpenOptions says where Open puts a pane.
type OpenOptions struct {
	// Pane is the one to split or replace. Without one, or if it has gone, a pane is opened beside that of the agent
	// who has the name, else beside the caller's, else in the scope's own session.
	Pane  terminal.Pane
	Below bool // and not to the right
	// WaitUntilUp waits until the new client is up. Without it, Open waits until the launcher has enrolled it.
	WaitUntilUp func(context.Context) error
	// Replace closes Pane once the new client is up, and gives the new pane its place. The caller decides whether it may: see delivery.CheckIdle.
	Replace bool
}

// Open starts a prepared launch in a new pane. A failure leaves none, unless it is that of Up or of the replacing:
// the pane is then returned with the error, since it may only be waiting for a person.
func Open(ctx context.Context, o *delivery.Service, l Launch, at OpenOptions) (terminal.Pane, error) {
	before, err := team.Get(o.DB, l.Scope, l.Name)
	if err != nil {
		return terminal.Pane{}, err
	}
	before = cmp.Or(before, &team.Agent{})
	term, beside, err := neighbour(ctx, o, l, at.Pane, before.Pane, terminals.Here(os.Environ()))
	if err != nil {
		return terminal.Pane{}, err
	}
	at.Replace = at.Replace && is(at.Pane)(beside)
	pane, err := splitFor(ctx, o, l, term, beside, at, before.Launcher)
	if err == nil && at.WaitUntilUp != nil {
		err = at.WaitUntilUp(ctx)
	}
	if err == nil && at.Replace {
		err = term.CloseInFavourOf(ctx, beside.Pane, pane)
	}
	return pane, err
}

func splitFor(ctx context.Context, o *delivery.Service, l Launch, term terminal.Terminal, beside terminal.PaneInfo, at OpenOptions, before proc.ID) (_ terminal.Pane, err error) {
	var u undo
	defer u.onFailure(&err)
	panes := opening{office: o}
	defer panes.close()
	spawn, err := panes.client(l, &u)
	if err != nil {
		return terminal.Pane{}, err
	}
	spawn.Scope, spawn.Below = l.Scope, at.Below
	if beside.Scope != "" && !at.Replace {
		spawn.Layout = layoutOf(beside.Scope).or(o.DB, tiled)
	}
	pane, err := term.Split(ctx, beside.Pane, spawn)
	if u.closes(ctx, term, pane); err != nil {
		return terminal.Pane{}, cannotOpen(l.Name, err)
	}
	if err := panes.wait(ctx); err != nil {
		return terminal.Pane{}, err
	}
	if at.WaitUntilUp == nil {
		if err := confirm(ctx, o, []Launch{l}, before); err != nil {
			return terminal.Pane{}, err
		}
	}
	return pane, nil
}

// neighbour returns the first of these panes that is still there, else the last of the scope's own.
func neighbour(ctx context.Context, o *delivery.Service, l Launch, candidates ...terminal.Pane) (terminal.Terminal, terminal.PaneInfo, error) {
	for _, pane := range candidates {
		if term, p, err := locate(ctx, pane, l.Env); !errors.Is(err, terminal.ErrPaneGone) {
			return term, p, err
		}
	}
	if scope, err := team.GetScope(o.DB, l.Scope); err == nil {
		if s, err := findSession(ctx, o, scope, ""); err == nil && len(s.panes) > 0 {
			return s.term, s.panes[len(s.panes)-1], nil
		}
	}
	return nil, terminal.PaneInfo{}, fault.Refuse("%w", ErrNoTerminal).WithHint("run it inside tmux or iTerm2, or open a session with `handoff start`")
}

// locate returns ErrPaneGone unless this very pane is there, and not another with its id.
func locate(ctx context.Context, pane terminal.Pane, env proc.Env) (terminal.Terminal, terminal.PaneInfo, error) {
	if term := terminals.Of(pane, env); term != nil {
		all, err := term.Panes(ctx)
		if at := slices.IndexFunc(all, is(pane)); at >= 0 {
			return term, all[at], nil
		} else if err != nil {
			return nil, terminal.PaneInfo{}, err
		}
	}
	return nil, terminal.PaneInfo{}, terminal.ErrPaneGone
}

// is leaves the socket out, since one server may be reached by several paths.
func is(pane terminal.Pane) func(terminal.PaneInfo) bool {
	return func(p terminal.PaneInfo) bool {
		return p.Terminal == pane.Terminal && p.Server == pane.Server && p.ID == pane.ID
	}
}

// Focus brings an agent's pane to the front.
func Focus(ctx context.Context, a *team.Agent) error {
	term, p, err := locate(ctx, a.Pane, fresh())
	if errors.Is(err, terminal.ErrPaneGone) {
		return fault.Refuse("%s has no pane", a.Name).Coded("E403").WithHint("bring it back with `handoff restore %s`", a.Name)
	} else if err != nil {
		return err
	}
	return term.Focus(ctx, p.Pane)
}

func cannotOpen(label string, err error) error {
	if fault.Of(err).Hint != "" {
		return err
	}
	return fault.Refuse("cannot open the pane of %s: %w", label, err).WithHint("if there is no space, make the window larger or start fewer agents")
}
