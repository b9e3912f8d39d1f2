package orchestrate

import (
	"context"
	"errors"
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/team"
)

// SyncOptions name the lanes to sync. By default that is all of them.
type SyncOptions struct {
	Lanes  []string
	DryRun bool
	Local  Local `json:"-"`
}

// Sync brings the integration branch and the lanes up to date, and tells the agents whose files changed.
func Sync(ctx context.Context, r *delivery.Request, opts SyncOptions) (lane.SyncResult, error) {
	w, err := open(ctx, r, opts.Local)
	if err != nil {
		return lane.SyncResult{}, err
	}
	defer w.close()
	if err := w.checkMayLand("sync"); err != nil {
		return lane.SyncResult{}, err
	}
	synced, syncErr := w.repo.Sync(ctx, lane.SyncOptions{
		Lanes: opts.Lanes, DryRun: opts.DryRun, Output: w.local.Output,
		Busy: func(l lane.Lane) string { return w.busyReason(ctx, l) },
	})
	// A sync that was stopped may have updated some lanes, and their agents must hear of it.
	notifyErr := w.notifyUpdated(synced)
	if syncErr != nil {
		return synced, syncErr
	}
	return synced, notifyErr
}

// notifyUpdated tells the agents of every updated lane. A failure for one lane does not keep it from telling the others.
func (w *work) notifyUpdated(synced lane.SyncResult) error {
	var failures []error
	for _, step := range synced.Lanes {
		l, err := w.repo.Find(step.Lane)
		if err != nil || step.State != lane.Updated {
			continue
		}
		changed := "No file changed."
		if len(step.Files) > 0 {
			changed = "Read these files again before you edit them: " + lane.Abbreviate(step.Files) + "."
		}
		base := synced.Branch
		text := fmt.Sprintf("Your lane %s was brought up to %s (%s). %s", l.Name, base.Name, lane.ShortCommit(base.Commit), changed)
		if _, err := w.notifyAgents(l, "", text); err != nil {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// busyReason names an agent that is in the middle of a turn in the lane, or is "". The caller does not count,
// since it waits for the sync. If the agents cannot be looked at, the reason is that failure.
func (w *work) busyReason(ctx context.Context, l lane.Lane) string {
	agents, err := w.othersIn(l)
	if err != nil {
		return err.Error()
	}
	for _, stored := range agents {
		a, err := w.request.ObserveSettled(ctx, stored)
		if err != nil {
			return err.Error()
		}
		if a.State == team.Busy || a.State == team.Blocked {
			return fmt.Sprintf("%s is %s", a.Address(w.request.Scope), a.State)
		}
	}
	return ""
}
