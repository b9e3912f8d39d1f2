package orchestrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/core/lane"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/work/review"
)

// MergeOptions names the lane to merge; by default it is the caller's.
type MergeOptions struct {
	Lane, Message string
	DryRun        bool
	NoVerify      bool
}

// MergeResult is a merge, and the agents that were told of it.
type MergeResult struct {
	lane.MergeResult
	Told []string `json:"told"`
}

// Merge lands a lane on the integration branch, and tells its agents.
func (w *Work) Merge(ctx context.Context, m MergeOptions) (out MergeResult, err error) {
	l, err := w.find(m.Lane)
	if err = cmp.Or(err, w.checkMayLand("merge")); err != nil {
		return out, err
	}
	if m.NoVerify && w.restricted {
		return out, fault.Refuse("from a sandbox, merge cannot skip the user's git hooks").WithHint("mend what the hook names, or ask the user to merge")
	}
	out.Told = []string{}
	out.MergeResult, err = w.Lanes.Merge(ctx, l.Name, lane.MergeOptions{Message: m.Message, DryRun: m.DryRun, NoVerify: m.NoVerify, Output: w.Output,
		Admit: func(l lane.Lane) error { return w.checkApproved(ctx, l) }})
	if out.Commit == "" {
		return out, err
	}
	told, tellErr := w.notifyAgents(l, out.Issue, fmt.Sprintf("Your lane %s was merged into %s as %s. Nothing was pushed.", l.Name, out.Into, lane.ShortCommit(out.Commit)))
	out.Told = append(out.Told, told...)
	w.Request.Home.Announce()
	return out, cmp.Or(err, tellErr)
}

func (w *Work) checkApproved(ctx context.Context, l lane.Lane) error {
	if !w.Lanes.Settings.MergeNeedsApproval {
		return nil
	}
	tree, err := w.Lanes.Tree(ctx, l)
	if err != nil {
		return err
	}
	if ok, err := review.IsApproved(w.Request.DB, w.Request.Scope, tree); ok || err != nil {
		return err
	}
	return fault.Refuse("nobody has approved the lane %s exactly as it is, and merge_needs_approval is set", l.Name).
		WithHint("have its agent run `handoff handback`, and the reviewer `handoff verdict approve`")
}

// SyncOptions names the lanes to sync; by default all.
type SyncOptions struct {
	Lanes  []string
	DryRun bool
}

// Sync brings the integration branch and the lanes up to date, and tells the agents whose files changed.
func (w *Work) Sync(ctx context.Context, s SyncOptions) (out lane.SyncResult, err error) {
	if err := w.checkMayLand("sync"); err != nil {
		return out, err
	}
	out, err = w.Lanes.Sync(ctx, lane.SyncOptions{Lanes: s.Lanes, DryRun: s.DryRun, Output: w.Output, Busy: func(l lane.Lane) string { return w.busyReason(ctx, l) }})
	for _, step := range out.Lanes {
		if l, findErr := w.Lanes.Find(step.Lane); findErr == nil && step.State == lane.Updated {
			changed := "No file changed."
			if len(step.Files) > 0 {
				changed = "Read these files again before you edit them: " + lane.Abbreviate(step.Files) + "."
			}
			_, tellErr := w.notifyAgents(l, "", fmt.Sprintf("Your lane %s was brought up to %s (%s). %s", l.Name, out.Branch.Name, lane.ShortCommit(out.Branch.Commit), changed))
			err = cmp.Or(err, tellErr)
		}
	}
	return out, err
}

// busyReason names an agent that is in the middle of a turn in the lane. The caller is waiting for us, so it is not.
func (w *Work) busyReason(ctx context.Context, l lane.Lane) string {
	agents, err := w.agentsIn(l)
	for _, a := range slices.DeleteFunc(agents, w.isCaller) {
		if a, err = w.Request.ObserveSettled(ctx, a); err != nil {
			break
		}
		if a.State == team.Busy || a.State == team.Blocked {
			return fmt.Sprintf("%s is %s", a.Address(w.Request.Scope), a.State)
		}
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

// CommitOptions is a commit in the caller's lane. Paths are absolute.
type CommitOptions struct {
	Message string
	Paths   []string
}

// CommitResult is a commit.
type CommitResult struct {
	Lane   string   `json:"lane"`
	Commit string   `json:"commit"`
	Files  []string `json:"files"`
}

// Commit commits for an agent whose sandbox forbids .git. From there it never moves the integration branch.
func (w *Work) Commit(ctx context.Context, c CommitOptions) (out CommitResult, err error) {
	if strings.TrimSpace(c.Message) == "" {
		return out, fault.Refuse("the commit message is empty").WithHint("give one with -m")
	}
	l, err := w.Lanes.Find("")
	base, baseErr := w.Lanes.Integration(ctx)
	if err = cmp.Or(err, baseErr); err != nil {
		return out, err
	}
	if w.restricted && (l.Name == lane.Main || l.Branch == base.Name) {
		return out, fault.Refuse("from a sandbox, handoff commits neither in the main worktree nor on %s", base.Name).WithHint("ask to run `git commit` outside the sandbox")
	}
	out.Lane = l.Name
	out.Commit, out.Files, err = w.Lanes.Commit(ctx, l, c.Message, c.Paths)
	return out, err
}
