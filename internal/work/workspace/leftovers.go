package workspace

import (
	"context"
	"errors"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
)

// leftover is a pane of ours that holds only an idle shell, or an idle session that has been succeeded.
type leftover struct {
	term   terminal.Terminal
	pane   terminal.Pane
	view   terminal.View
	client proc.ID // the succeeded session's, if that still runs
}

// findLeftovers returns the panes that the agent's earlier sessions were started in, unless the person has put them to use.
func findLeftovers(ctx context.Context, o *delivery.Service, a *team.Agent) ([]leftover, error) {
	scope, err := team.GetScope(o.DB, a.Scope)
	if err != nil {
		return nil, err
	}
	everyone, err := team.List(o.DB, "")
	if err != nil {
		return nil, err
	}
	// Without a terminal to ask there are no panes to close, and whatever runs in the lane is named.
	candidates := slices.Clone(a.Predecessors)
	if s, err := findSession(ctx, o, scope, ""); err == nil {
		for _, p := range s.panes {
			candidates = append(candidates, team.Predecessor{Pane: p.Pane})
		}
	}
	label := labelOf(a.Key()).or(o.DB, a.Name)
	var found []leftover
	for _, old := range candidates {
		term, p, err := locate(ctx, old.Pane, fresh())
		if err != nil {
			continue
		}
		ours := team.Same(p.Label, label) || team.Same(p.Label, a.Name)
		seen := slices.ContainsFunc(found, func(l leftover) bool { return is(l.pane)(p) })
		inUse := slices.ContainsFunc(everyone, func(other *team.Agent) bool { return is(other.Pane)(p) })
		if !ours || seen || inUse {
			continue
		}
		if view, err := term.Look(ctx, p.Pane); err == nil && unused(ctx, old, view) {
			found = append(found, leftover{term: term, pane: p.Pane, view: view, client: old.Process})
		}
	}
	return found, nil
}

// unused reports whether a predecessor's pane shows an empty prompt, or its usage limit.
func unused(ctx context.Context, old team.Predecessor, view terminal.View) bool {
	if process, runs := old.Process.Info(); !runs || !process.On(view.TTY) {
		return free(view)
	}
	session := &team.Agent{Client: old.Client, Process: old.Process, Pane: old.Pane}
	session.Session.Env = fresh()
	err := delivery.CheckIdle(ctx, session)
	atLimit := old.Limited && delivery.IsDialog(err) && !view.Attended
	return err == nil || atLimit
}

// holds reports whether a process ends when the pane is closed.
func (l leftover) holds(p proc.Info) bool {
	if p.IsShell() && p.On(l.view.TTY) {
		return true
	}
	for ok := true; ok; p, ok = proc.Get(p.Parent) {
		// A client's launcher stands between the pane's shell and the client.
		if p.ID == l.client || p.PID == l.view.PID {
			return true
		}
	}
	return false
}

func (l leftover) close(ctx context.Context) error {
	shell, _ := proc.Get(l.view.PID)
	if err := l.term.Close(ctx, l.pane); err != nil && !errors.Is(err, terminal.ErrPaneGone) {
		return err
	}
	outwait(ctx, shell.ID)
	outwait(ctx, l.client)
	return nil
}
