package orchestrate

import (
	"context"
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/platform/fault"
	"handoff/internal/work/review"
)

// MergeOptions name the lane to merge. By default it is the caller's.
type MergeOptions struct {
	Lane, Message string
	DryRun        bool
	NoVerify      bool
	Local         Local `json:"-"`
}

// MergeResult is a merge, and the agents that were told of it.
type MergeResult struct {
	lane.MergeResult
	Told []string `json:"told"`
}

// Merge lands a lane on the integration branch, and tells its agents.
func Merge(ctx context.Context, r *delivery.Request, opts MergeOptions) (MergeResult, error) {
	w, err := open(ctx, r, opts.Local)
	if err != nil {
		return MergeResult{}, err
	}
	defer w.close()
	l, err := w.find(opts.Lane)
	if err != nil {
		return MergeResult{}, err
	}
	if err := w.checkMayLand("merge"); err != nil {
		return MergeResult{}, err
	}
	if l.HasOwner() && r.Agent != nil {
		return MergeResult{}, fault.Refuse("the lane %s belongs to a task, which lands by itself once it is approved", l.Name).
			WithHint("its worker finishes with `handoff handback`")
	}
	if opts.NoVerify && r.Sandboxed {
		return MergeResult{}, fault.Refuse("from a sandbox, merge cannot skip the user's git hooks").
			WithHint("mend what the hook names, or ask the user to merge")
	}
	merged, mergeErr := w.repo.Merge(ctx, l.Name, lane.MergeOptions{
		Message: opts.Message, DryRun: opts.DryRun, NoVerify: opts.NoVerify, Output: w.local.Output,
		Admit: func(l lane.Lane) error { return w.checkApproved(ctx, l) },
	})
	result := MergeResult{MergeResult: merged, Told: []string{}}
	if merged.Commit == "" {
		return result, mergeErr
	}
	// The branch has moved, so the agents are told even if a later step of the merge has failed.
	text := fmt.Sprintf("Your lane %s was merged into %s as %s. Nothing was pushed.", l.Name, merged.Into, lane.ShortCommit(merged.Commit))
	result.Told, err = w.notifyAgents(l, merged.Issue, text)
	r.Home.Announce()
	if mergeErr != nil {
		return result, mergeErr
	}
	return result, err
}

// checkMayLand refuses to change other lanes for a sandbox, unless the user allows that.
func (w *work) checkMayLand(command string) error {
	if !w.request.Sandboxed || w.repo.Settings.GateAllowed() {
		return nil
	}
	return fault.Refuse("%s changes files outside your sandbox, and the user has not allowed that", command).
		WithHint(`ask to run it outside the sandbox; or the user can put "allow_gate": true in ~/.handoffrc`)
}

// checkApproved refuses a lane whose exact tree no reviewer has approved, if the settings demand an approval.
func (w *work) checkApproved(ctx context.Context, l lane.Lane) error {
	if !w.repo.Settings.MergeNeedsApproval {
		return nil
	}
	tree, err := w.repo.Tree(ctx, l)
	if err != nil {
		return err
	}
	approved, err := review.IsApproved(w.request.DB, w.request.Scope, tree)
	if err != nil {
		return fmt.Errorf("look for an approval of the lane %s: %w", l.Name, err)
	}
	if approved {
		return nil
	}
	return fault.Refuse("nobody has approved the lane %s exactly as it is, and merge_needs_approval is set", l.Name).
		WithHint("have its agent run `handoff handback`, and the reviewer `handoff verdict approve`")
}
