package workspace

import (
	"context"
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
)

const windowsGreeting = "Each agent of a task has a window of its own here. `handoff` shows how the tasks stand."

// OpenWindow starts a prepared launch in a new tmux window of the scope's session, which it makes if there is none.
// A window never runs out of room, and the person's focus stays where it is. It returns once the client is enrolled.
func OpenWindow(ctx context.Context, r *delivery.Request, l Launch) error {
	holder, err := team.Get(r.DB, l.Scope, l.Name)
	if err != nil {
		return fmt.Errorf("look up %s: %w", l.Name, err)
	}
	var oldLauncher proc.ID
	if holder != nil {
		oldLauncher = holder.Launcher
	}
	opener := paneOpener{svc: r.Service}
	defer opener.close()
	var undo undoStack
	pane, err := addWindow(ctx, r, l, &opener, &undo)
	if err != nil {
		return undo.rollBack(err)
	}
	if err := opener.wait(ctx); err != nil {
		return undo.rollBack(err)
	}
	if err := l.waitUntilEnrolled(ctx, r.Service, pane, oldLauncher); err != nil {
		return undo.rollBack(err)
	}
	return nil
}

func addWindow(ctx context.Context, r *delivery.Request, l Launch, opener *paneOpener, undo *undoStack) (terminal.Pane, error) {
	spec, err := opener.launchSpec(l, undo)
	if err != nil {
		return terminal.Pane{}, err
	}
	spec.Scope, spec.Window = l.Scope, l.Name
	lock, err := lockPanes(r.Home, l.Scope)
	if err != nil {
		return terminal.Pane{}, err
	}
	defer lock.Close()
	s, err := findTmuxSession(ctx, r)
	if err != nil {
		return terminal.Pane{}, err
	}
	server, _ := s.tmuxServer()
	if len(s.panes) == 0 && !s.isShared() {
		if err := s.openWithControl(ctx, server, opener); err != nil {
			return terminal.Pane{}, err
		}
	}
	pane, err := server.NewWindow(ctx, s.name, spec)
	undo.pushClose(ctx, server, pane)
	if err != nil {
		return terminal.Pane{}, fmt.Errorf("open the window of %s: %w", l.Name, err)
	}
	return pane, nil
}

// findTmuxSession is findSession for the request's scope, in tmux even if the caller's terminal is another.
func findTmuxSession(ctx context.Context, r *delivery.Request) (*session, error) {
	scope, err := team.GetScope(r.DB, r.Scope)
	if err != nil {
		return nil, fmt.Errorf("look up the scope %s: %w", r.Scope, err)
	}
	outside := *r
	outside.Env = r.Env.Without("ITERM_SESSION_ID")
	s, err := findSession(ctx, &outside, scope, "")
	if err != nil {
		return nil, err
	}
	if _, inTmux := s.tmuxServer(); inTmux {
		return s, nil
	}
	s = &session{request: r, roster: s.roster, name: sessionNameOf(scope), term: tmux.Server{Env: withoutAgentVars(r.Env)}}
	if s.all, err = s.term.Panes(ctx); err != nil {
		return nil, err
	}
	s.selectPanes(true)
	return s, nil
}

// openWithControl makes the session with only its control shell, which keeps it open between one task and the next.
func (s *session) openWithControl(ctx context.Context, server tmux.Server, opener *paneOpener) error {
	r := s.request
	spec, err := opener.shellSpec(s.scope.Name, team.Control, r.Dir, withoutAgentVars(r.Env), "printf", `%s\n`, windowsGreeting)
	if err != nil {
		return err
	}
	spec.Scope = s.scope.Name
	pane, err := server.NewSession(ctx, tmux.Session{Name: s.name, Width: defaultWidth, Height: defaultHeight}, spec)
	if err != nil {
		return fmt.Errorf("open the tmux session %s: %w", s.name, err)
	}
	_ = server.LoadConf(ctx, pane) // The session works without the settings that setup wrote.
	return team.SetSession(r.DB, s.scope.Name, s.name)
}

// CloseWindows closes the scope's tmux panes that carry an agent's label. One in which the person runs a program of
// their own only loses the label. It returns the first processes of those that it closed, which end a moment later.
func CloseWindows(ctx context.Context, r *delivery.Request, name string) ([]proc.ID, error) {
	s, err := findTmuxSession(ctx, r)
	if err != nil {
		return nil, err
	}
	label := labelOf(team.Key{Scope: r.Scope, Name: name}).get(r.DB, name)
	var ending []proc.ID
	for _, p := range s.all {
		if !s.owns(p) || !team.Same(p.Label, label) {
			continue
		}
		if p.PID == 0 {
			continue // The person's settings keep it open, although its program has ended.
		}
		first, _ := proc.Get(p.PID)
		if isInUse(first) {
			err = s.term.Label(ctx, p.Pane, "")
		} else {
			ending, err = append(ending, first.ID), closePane(ctx, s.term, p.Pane)
		}
		if err != nil {
			return nil, fmt.Errorf("close the pane of %s: %w", name, err)
		}
	}
	return ending, nil
}

// isInUse reports whether a pane's first process has become the person's shell, and runs a program in the foreground.
func isInUse(first proc.Info) bool {
	return first.IsInteractiveShell() && first.Foreground != first.Group
}

// Forget deletes an agent that has ended, with our notices to it.
func Forget(svc *delivery.Service, a *team.Agent) error { return deleteWithNotices(svc, a) }

// Resuming returns the member set to go on with the agent's conversation. Its Resume is empty if none is on disk.
func Resuming(ctx context.Context, m Member, a *team.Agent) Member { return resuming(ctx, m, a) }
