package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"handoff/internal/core/lane"
	"handoff/internal/op"
	"handoff/internal/platform/plain"
	"handoff/internal/work/orchestrate"
)

func laneCommands(a *app) []*cobra.Command {
	return slices.Concat([]*cobra.Command{laneCommand(a)},
		scoped(a, dispatchCommand(a), issueCommand(a), syncCommand(a), mergeCommand(a)), []*cobra.Command{conflictsCommand(a), trashCommand(a)})
}

// laneWork is work on lanes that the courier does for a sandbox, within that one's narrower rules.
type laneWork[In, Out any] struct {
	row op.Op[In, Out]
	do  func(*orchestrate.Work, context.Context, In) (Out, error)
}

var (
	listLanes    = laneWork[struct{}, orchestrate.ListResult]{op.ListLanes, (*orchestrate.Work).List}
	commitLane   = laneWork[orchestrate.CommitOptions, orchestrate.CommitResult]{op.CommitLane, (*orchestrate.Work).Commit}
	markIssue    = laneWork[orchestrate.IssueOptions, orchestrate.IssueMark]{op.MarkIssue, (*orchestrate.Work).Issue}
	dispatchTask = laneWork[orchestrate.Task, orchestrate.DispatchResult]{op.Dispatch, (*orchestrate.Work).Dispatch}
	syncLanes    = laneWork[orchestrate.SyncOptions, lane.SyncResult]{op.Sync, (*orchestrate.Work).Sync}
	mergeLane    = laneWork[orchestrate.MergeOptions, orchestrate.MergeResult]{op.Merge, (*orchestrate.Work).Merge}
)

func (l laneWork[In, Out]) run(ctx context.Context, a *app, in In) (out Out, err error) {
	if sandbox() != "" {
		return op.Run(ctx, a.here(), l.row, in)
	}
	d, err := a.desk(".")
	if err != nil {
		return out, err
	}
	dir := "."
	if a.scope != "" {
		dir = ""
	}
	w, err := orchestrate.Open(ctx, d, dir)
	if err != nil {
		return out, err
	}
	w.Lanes.WaitOutput = a.err
	if isTerminal(a.err) {
		w.Output = a.err
	}
	defer a.tellNotices(w.Lanes)
	return l.do(w, ctx, in)
}

// lanes opens the lanes here for a command that needs no agents.
func (a *app) lanes(ctx context.Context) (*lane.Repo, error) {
	h, err := teamHome()
	if err != nil {
		return nil, err
	}
	s, err := lane.Open(ctx, h, ".")
	if err == nil {
		a.warnAll(s.LanesFile.Problems)
		a.tellNotices(s)
	}
	return s, err
}

// tellNotices prints each notice of the lanes once.
func (a *app) tellNotices(s *lane.Repo) {
	a.warnAll(s.Notices)
	s.Notices = nil
}

func (a *app) warnAll(warnings []string) {
	for _, warning := range warnings {
		a.remark("warning: %s", plain.Text(warning))
	}
}

// say is print for a line that holds names from a repository, which may have anything in them.
func (a *app) say(format string, args ...any) {
	a.print("%s", plain.Text(fmt.Sprintf(format, args...)))
}
