package op

import (
	"cmp"
	"context"
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/terminal/terminals"
	"handoff/internal/work/digest"
	"handoff/internal/work/overview"
	"handoff/internal/work/workspace"
)

// overviewRows lists what a bare `handoff` and `handoff top` ask for, beside mail, tasks and the switches.
func overviewRows() []Row {
	return []Row{Digest, Overview, WatchOverview, PreviewAgent, JumpToAgent}
}

// Digest sums up the caller's scope or, if it has none, all scopes.
var Digest = Op[digest.Options, digest.Digest]{Name: "digest", Who: Everyone, Needs: NeedsCourier, Spool: true, Do: digest.Read}

// Overview looks afresh at the agents, lanes and mail of the caller's scope or, if it has none, of all scopes.
var Overview = Op[None, overview.Board]{
	Name: "overview", Who: Everyone, Needs: NeedsCourier,
	Do: func(ctx context.Context, r *delivery.Request, _ None) (overview.Board, error) {
		return overview.Read(ctx, r)
	},
}

// WatchOverview calls its input with a new overview after every change, until ctx ends.
var WatchOverview = Op[func(overview.Board, error), None]{
	Name: "watch overview", Who: Everyone, Needs: NeedsCourier,
	Do: func(ctx context.Context, r *delivery.Request, show func(overview.Board, error)) (None, error) {
		overview.Watch(ctx, r, show)
		return None{}, nil
	},
}

// PreviewResult is what an agent's pane shows.
type PreviewResult struct {
	HasPane bool
	Screen  string
}

// PreviewAgent reads an agent's screen. Unlike ReadPane, it does not count for the read guard.
var PreviewAgent = Op[team.Agent, PreviewResult]{Name: "preview agent", Who: Everyone, Needs: NeedsUnix, Do: previewAgent}

func previewAgent(ctx context.Context, _ *delivery.Request, a team.Agent) (PreviewResult, error) {
	terminal := terminals.Of(a.Pane, a.Session.Env)
	if terminal == nil {
		return PreviewResult{}, nil
	}
	view, err := terminal.Look(ctx, a.Pane)
	return PreviewResult{HasPane: true, Screen: view.String()}, err
}

// JumpToAgent brings an agent's pane to the front, and reports whether the caller is in the same terminal server.
var JumpToAgent = Op[team.Agent, bool]{Name: "jump to agent", Who: Everyone, Needs: NeedsTeam, Do: jumpToAgent}

func jumpToAgent(ctx context.Context, r *delivery.Request, shown team.Agent) (bool, error) {
	// The agent is read again, since the caller's copy may name the pane that a hand-off has just closed.
	stored, err := team.Get(r.DB, shown.Scope, shown.Name)
	if err != nil {
		return false, fmt.Errorf("look up the agent %s: %w", shown.Name, err)
	}
	a := cmp.Or(stored, &shown)
	return terminals.Here(r.Env).Server == a.Pane.Server, workspace.FocusAgent(ctx, r.Env, a)
}
