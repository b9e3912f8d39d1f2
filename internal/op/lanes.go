package op

import (
	"handoff/internal/core/lane"
	"handoff/internal/work/orchestrate"
)

func laneRows() []Row {
	return []Row{
		ListLanes, CommitLane, MarkIssue, Dispatch, Sync, Merge,
		AddLane, CloseLane, ClaimIssue, SweepLanes, Conflicts, CheckLane,
	}
}

// The rows that involve the team. A sandbox may ask for them, within the narrower rules that package orchestrate applies.
var (
	// ListLanes lists the lanes with their agents.
	ListLanes = Op[orchestrate.ListOptions, orchestrate.ListResult]{
		Name: "lane list", Who: Everyone, Needs: NeedsTeam, Spool: true, Do: orchestrate.List,
	}
	// CommitLane commits the work in the caller's lane.
	CommitLane = Op[orchestrate.CommitOptions, orchestrate.CommitResult]{
		Name: "lane commit", Who: Everyone, Needs: NeedsTeam, Spool: true, Do: orchestrate.Commit,
	}
	// MarkIssue reads, sets or clears a lane's issue.
	MarkIssue = Op[orchestrate.IssueOptions, orchestrate.IssueMark]{
		Name: "issue", Who: Everyone, Needs: NeedsTeam, Spool: true, Check: orchestrate.IssueOptions.Check, Do: orchestrate.MarkIssue,
	}
	// Dispatch gives an agent a task.
	Dispatch = Op[orchestrate.Task, orchestrate.DispatchResult]{
		Name: "dispatch", Who: Everyone, Needs: NeedsTeam, Spool: true, Do: orchestrate.Dispatch,
	}
	// Sync brings lanes up to the integration branch.
	Sync = Op[orchestrate.SyncOptions, lane.SyncResult]{
		Name: "sync", Who: Everyone, Needs: NeedsTeam, Spool: true, Do: orchestrate.Sync,
	}
	// Merge lands a lane on the integration branch.
	Merge = Op[orchestrate.MergeOptions, orchestrate.MergeResult]{
		Name: "merge", Who: Everyone, Needs: NeedsTeam, Spool: true, Do: orchestrate.Merge,
	}
)

// The rows that need only the repository. They open no store, and run with the caller's own rights.
var (
	// AddLane makes a lane.
	AddLane = Op[orchestrate.AddOptions, lane.CreateResult]{
		Name: "lane add", Who: Everyone, Needs: NeedsHome | NeedsUnix, Do: orchestrate.Add,
	}
	// CloseLane removes a lane, unless anything would be lost.
	CloseLane = Op[orchestrate.CloseOptions, lane.CloseResult]{
		Name: "lane close", Who: Everyone, Needs: NeedsHome | NeedsUnix, Do: orchestrate.Close,
	}
	// ClaimIssue labels an issue on GitHub as a lane's.
	ClaimIssue = Op[orchestrate.ClaimOptions, lane.ClaimResult]{
		Name: "lane claim", Who: Everyone, Needs: NeedsHome | NeedsUnix, Do: orchestrate.Claim,
	}
	// SweepLanes says which lanes have gone stale.
	SweepLanes = Op[orchestrate.SweepOptions, []lane.SweepResult]{
		Name: "lane sweep", Who: Everyone, Needs: NeedsHome | NeedsUnix, Do: orchestrate.Sweep,
	}
	// Conflicts predicts which lanes will collide.
	Conflicts = Op[orchestrate.ConflictsOptions, []lane.Clash]{
		Name: "conflicts", Who: Everyone, Needs: NeedsHome | NeedsUnix, Do: orchestrate.Conflicts,
	}
	// CheckLane asserts that a marker, a directory and a branch name the same lane.
	CheckLane = Op[orchestrate.CheckOptions, lane.CheckResult]{
		Name: "lane check", Who: Everyone, Needs: NeedsHome, Do: orchestrate.Check,
	}
)
