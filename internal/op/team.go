package op

import (
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/work/tasks"
	"handoff/internal/work/workspace"
)

// No row here is spooled: each starts programs, sends keys or chooses who the caller is, which a sandbox may not have done for it.
func teamRows() []Row {
	return []Row{
		StartTeam, RestoreTeam, RunAgent, LaunchAgent, RemoveAgent, KillPanes, EndTeam, Attach,
		ClaimName, UseScope, Trust, ListPanes, FocusPane, LabelPane, RelabelPanes, ArrangePanes,
	}
}

// StartTeam opens a pane for each agent that is not running. It serves start and add.
var StartTeam = Op[workspace.StartOptions, workspace.StartResult]{
	Name: "start", Who: Everyone, Needs: NeedsTeam,
	Do: workspace.Start,
}

// RestoreTeam brings agents back to their panes, lanes and conversations.
var RestoreTeam = Op[workspace.RestoreOptions, workspace.StartResult]{
	Name: "restore", Who: Everyone, Needs: NeedsTeam,
	Do: tasks.RestoreTeam,
}

// RunAgent replaces this process with an agent's client.
var RunAgent = Op[workspace.RunOptions, None]{
	Name: "run", Who: Everyone, Needs: NeedsTeam,
	Do: func(ctx context.Context, r *delivery.Request, in workspace.RunOptions) (None, error) {
		return None{}, workspace.Run(ctx, r, in)
	},
}

// LaunchAgent replaces this process, in a new pane, with the client of the saved launch at a path. That file names the home.
var LaunchAgent = Op[string, None]{
	Name: "launch agent", Who: Everyone,
	Do: func(ctx context.Context, r *delivery.Request, path string) (None, error) {
		return None{}, workspace.ExecSaved(ctx, r.Env, path)
	},
}

// RemoveAgent ends an agent, and closes its pane and its lane.
var RemoveAgent = Op[workspace.RemoveOptions, workspace.RemoveResult]{
	Name: "remove", Who: Everyone, Needs: NeedsTeam,
	Do: workspace.Remove,
}

// KillPanes ends the team's panes, and keeps its names and mail.
var KillPanes = Op[workspace.KillOptions, workspace.KillResult]{
	Name: "kill", Who: Everyone, Needs: NeedsTeam,
	Do: tasks.KillPanes,
}

// EndTeam ends all the agents, and closes their finished lanes.
var EndTeam = Op[workspace.Consent, workspace.EndResult]{
	Name: "end", Who: Everyone, Needs: NeedsTeam,
	Do: tasks.EndTeam,
}

// Attach shows the team's session, or one pane, on the caller's terminal.
var Attach = Op[workspace.AttachOptions, None]{
	Name: "attach", Who: Everyone, Needs: NeedsTeam,
	Do: func(ctx context.Context, r *delivery.Request, in workspace.AttachOptions) (None, error) {
		return None{}, workspace.Attach(ctx, r, in)
	},
}

// ClaimName gives a name to the calling session, or to the next one in the calling shell. It serves claim and join.
var ClaimName = Op[workspace.ClaimOptions, workspace.ClaimResult]{
	Name: "claim", Who: Everyone, Needs: NeedsTeam,
	Do: workspace.Claim,
}

// UseScope chooses the scope for the caller's session and terminal.
var UseScope = Op[string, workspace.UseResult]{
	Name: "use", Who: Everyone, Needs: NeedsTeam,
	Do: func(_ context.Context, r *delivery.Request, scope string) (workspace.UseResult, error) {
		return workspace.Use(r, scope)
	},
}

// Trust has a person review the repository's settings. Any other caller learns only whether they are trusted.
var Trust = Op[workspace.TrustPrompt, workspace.TrustResult]{
	Name: "trust", Who: Everyone, Needs: NeedsTeam,
	Do: func(_ context.Context, r *delivery.Request, ask workspace.TrustPrompt) (workspace.TrustResult, error) {
		return workspace.Trust(r, ask)
	},
}

// ListPanes lists the terminal's panes and their agents.
var ListPanes = Op[workspace.ListOptions, workspace.PaneTable]{
	Name: "list panes", Who: Everyone, Needs: NeedsTeam,
	Do: workspace.DescribePanes,
}

// FocusPane brings a pane to the front.
var FocusPane = Op[workspace.Target, None]{
	Name: "focus pane", Who: Everyone, Needs: NeedsTeam,
	Do: func(ctx context.Context, r *delivery.Request, in workspace.Target) (None, error) {
		return None{}, workspace.FocusPane(ctx, r, in)
	},
}

// LabelPane labels a pane, and returns its id.
var LabelPane = Op[workspace.LabelOptions, string]{
	Name: "label pane", Who: Everyone, Needs: NeedsTeam,
	Do: workspace.LabelPane,
}

// RelabelPanes puts the labels back on the panes of the named session, else of the scope's, and counts them.
var RelabelPanes = Op[string, int]{
	Name: "relabel panes", Who: Everyone, Needs: NeedsTeam,
	Do: workspace.Relabel,
}

// ArrangePanes lays the team's panes out.
var ArrangePanes = Op[workspace.ArrangeOptions, None]{
	Name: "arrange panes", Who: Everyone, Needs: NeedsTeam,
	Do: func(ctx context.Context, r *delivery.Request, in workspace.ArrangeOptions) (None, error) {
		return None{}, workspace.Arrange(ctx, r, in)
	},
}
