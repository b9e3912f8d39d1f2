package workspace

import (
	"context"
	"errors"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
)

// ErrNoTerminal is wrapped by the refusal of Open when there is no pane to open another beside.
var ErrNoTerminal = errors.New("there is no tmux or iTerm2 pane to open one beside")

// OpenOptions say where Open puts a pane.
type OpenOptions struct {
	// Pane is the one to split or replace. Without one, or if it has gone, a pane is opened beside that of the agent
	// who has the name, else beside the caller's, else in the scope's own session.
	Pane  terminal.Pane
	Below bool // the new pane opens below, and not to the right
	// WaitUntilUp waits until the new client is up. Without it, Open waits until the launcher has enrolled the client.
	WaitUntilUp func(context.Context, *LauncherWatch) error
	// Replace closes Pane once the new client is up, and gives the new pane its place.
	// The caller decides whether that is allowed: see delivery.CheckIdle.
	Replace bool
}

// Open starts a prepared launch in a new pane. A failure leaves no pane, unless it is that of WaitUntilUp or of the replacing:
// the pane is then returned with the error, since it may only be waiting for a person.
func Open(ctx context.Context, r *delivery.Request, l Launch, opts OpenOptions) (terminal.Pane, error) {
	holder, err := team.Get(r.DB, l.Scope, l.Name)
	if err != nil {
		return terminal.Pane{}, err
	}
	if holder == nil {
		holder = &team.Agent{}
	}
	beside, err := chooseNeighbour(ctx, r, l, opts.Pane, holder.Pane, terminals.Here(r.Env))
	if err != nil {
		return terminal.Pane{}, err
	}
	opts.Replace = opts.Replace && samePane(opts.Pane, beside.Pane)
	var undo undoStack
	pane, err := split(ctx, r.Service, l, beside, opts, &undo)
	if err != nil {
		return terminal.Pane{}, undo.rollBack(err)
	}
	if opts.WaitUntilUp == nil {
		if err := l.waitUntilEnrolled(ctx, r.Service, pane, holder.Launcher); err != nil {
			return terminal.Pane{}, undo.rollBack(err)
		}
	} else if err := opts.WaitUntilUp(ctx, l.watchLauncher(pane)); err != nil {
		return pane, err
	}
	if opts.Replace {
		return pane, beside.term.CloseInFavourOf(ctx, beside.Pane, pane)
	}
	return pane, nil
}

// split opens the pane of a launch, and waits until it has taken its environment.
func split(ctx context.Context, svc *delivery.Service, l Launch, beside livePane, opts OpenOptions, undo *undoStack) (terminal.Pane, error) {
	opener := paneOpener{svc: svc}
	defer opener.close()
	spec, err := opener.launchSpec(l, undo)
	if err != nil {
		return terminal.Pane{}, err
	}
	spec.Scope, spec.Below = l.Scope, opts.Below
	if beside.Scope != "" && !opts.Replace {
		spec.Layout = layoutOf(beside.Scope).get(svc.DB, tiled)
	}
	pane, err := beside.term.Split(ctx, beside.Pane, spec)
	undo.pushClose(ctx, beside.term, pane)
	if err != nil {
		return terminal.Pane{}, cannotOpen(l.Name, err)
	}
	return pane, opener.wait(ctx)
}

// chooseNeighbour returns the first of the candidates that is still there, else the last of the scope's own panes.
func chooseNeighbour(ctx context.Context, r *delivery.Request, l Launch, candidates ...terminal.Pane) (livePane, error) {
	for _, pane := range candidates {
		if found, err := locate(ctx, l.Env, pane); !errors.Is(err, terminal.ErrPaneGone) {
			return found, err
		}
	}
	noTerminal := fault.Refuse("%w", ErrNoTerminal).WithHint("run it inside tmux or iTerm2, or open a session with `handoff start`")
	scope, err := team.GetScope(r.DB, l.Scope)
	if err != nil {
		return livePane{}, err
	}
	s, err := findSession(ctx, r, scope, "")
	if err != nil || len(s.panes) == 0 {
		return livePane{}, noTerminal
	}
	return livePane{PaneInfo: s.panes[len(s.panes)-1], term: s.term}, nil
}
