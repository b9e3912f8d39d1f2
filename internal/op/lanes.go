package op

import (
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/work/orchestrate"
)

func laneRows() []Row {
	return []Row{ListLanes, CommitLane, MarkIssue, Dispatch, Sync, Merge}
}

// ListLanes lists the lanes.
var ListLanes = Op[None, orchestrate.ListResult]{
	Name: "lane list", Who: Everyone, Needs: NeedsTeam, Spool: true,
	Do: restricted((*orchestrate.Work).List),
}

// CommitLane commits a lane's work.
var CommitLane = Op[orchestrate.CommitOptions, orchestrate.CommitResult]{
	Name: "lane commit", Who: Everyone, Needs: NeedsTeam, Spool: true,
	Do: restricted((*orchestrate.Work).Commit),
}

// MarkIssue reads or sets a lane's issue.
var MarkIssue = Op[orchestrate.IssueOptions, orchestrate.IssueMark]{
	Name: "issue", Who: Everyone, Needs: NeedsTeam, Spool: true,
	Do: restricted((*orchestrate.Work).Issue),
}

// Dispatch gives a task to a lane.
var Dispatch = Op[orchestrate.Task, orchestrate.DispatchResult]{
	Name: "dispatch", Who: Everyone, Needs: NeedsTeam, Spool: true,
	Do: restricted((*orchestrate.Work).Dispatch),
}

// Sync brings lanes up to date.
var Sync = Op[orchestrate.SyncOptions, lane.SyncResult]{
	Name: "sync", Who: Everyone, Needs: NeedsTeam, Spool: true,
	Do: restricted((*orchestrate.Work).Sync),
}

// Merge merges a lane.
var Merge = Op[orchestrate.MergeOptions, orchestrate.MergeResult]{
	Name: "merge", Who: Everyone, Needs: NeedsTeam, Spool: true,
	Do: restricted((*orchestrate.Work).Merge),
}

// restricted does work on lanes within a sandbox's narrower rules.
func restricted[In, Out any](do func(*orchestrate.Work, context.Context, In) (Out, error)) func(context.Context, *delivery.Request, In) (Out, error) {
	return func(ctx context.Context, r *delivery.Request, in In) (out Out, err error) {
		w, err := orchestrate.OpenRestricted(ctx, r)
		if err != nil {
			return out, err
		}
		return do(w, ctx, in)
	}
}
