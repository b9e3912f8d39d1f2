package workspace

import (
	"context"
	"slices"
	"time"

	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
)

// livePane is a pane that its terminal has just listed, so its id can be trusted.
type livePane struct {
	terminal.PaneInfo
	term terminal.Terminal
}

// locate finds a pane in its terminal. It returns ErrPaneGone unless this very pane is there, and not just another with its id.
func locate(ctx context.Context, env proc.Env, pane terminal.Pane) (livePane, error) {
	term := terminals.Of(pane, withoutAgentVars(env))
	if term == nil {
		return livePane{}, terminal.ErrPaneGone
	}
	all, err := term.Panes(ctx)
	for _, p := range all {
		if samePane(p.Pane, pane) {
			return livePane{PaneInfo: p, term: term}, nil
		}
	}
	if err != nil {
		return livePane{}, err
	}
	return livePane{}, terminal.ErrPaneGone
}

// samePane ignores the socket, since one server may be reached by several paths.
func samePane(a, b terminal.Pane) bool {
	return a.Terminal == b.Terminal && a.Server == b.Server && a.ID == b.ID
}

func containsPane(panes []terminal.PaneInfo, pane terminal.Pane) bool {
	return slices.ContainsFunc(panes, func(p terminal.PaneInfo) bool { return samePane(p.Pane, pane) })
}

// AgentIn returns the agent that runs in a pane, else the one that ran there last, else nil.
func AgentIn(p terminal.PaneInfo, agents []*team.Agent) *team.Agent {
	var latest *team.Agent
	now := time.Now()
	for _, a := range agents {
		if !samePane(a.Pane, p.Pane) {
			continue
		}
		if a.Alive(now) {
			return a
		}
		if latest == nil || a.Since.After(latest.Since) {
			latest = a
		}
	}
	return latest
}
