package tasks

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/config"
	"handoff/internal/storage/store"
	"handoff/internal/work/tasklane"
)

// change applies one of the person's decisions to a task.
func change(r *delivery.Request, name string, apply func(tx store.Q, run *task.Run, t *task.Task, now time.Time) error) (Changed, error) {
	found, err := find(r, name)
	if err != nil {
		return Changed{}, err
	}
	if found.Origin == fromMail {
		return Changed{}, refuseMailed(found.ID)
	}
	var remarks []string
	t, err := task.Update(r.DB, r.Scope, found.ID, func(tx store.Q, run *task.Run, t *task.Task) error {
		if err := apply(tx, run, t, r.Now()); err != nil {
			return err
		}
		if t.IsOpen() {
			remarks = unattended(run)
		}
		return nil
	})
	if err != nil {
		return Changed{}, err
	}
	return Changed{Task: t.Summary(), Remarks: remarks}, nil
}

// ApproveOptions name a task. Tree, if set, is the start of the tree's or the commit's id that the approval is meant for.
type ApproveOptions struct{ Name, Tree string }

// Approve is the person's approval of exactly what was handed back.
func Approve(ctx context.Context, r *delivery.Request, opts ApproveOptions) (Changed, error) {
	m, err := findMailed(r, opts.Name)
	if err != nil {
		return Changed{}, err
	}
	if m != nil {
		return closeMailed(ctx, r, m, task.Done)
	}
	return change(r, opts.Name, func(_ store.Q, run *task.Run, t *task.Task, now time.Time) error {
		meant := opts.Tree
		if meant == "" {
			meant = t.SeenTree
		}
		if !strings.HasPrefix(t.Checked.Tree, meant) && !strings.HasPrefix(t.Checked.Commit, meant) {
			return fault.Refuse("the task %s has changed since you looked at it: its tree is %s, and not %s",
				t.Key, lane.ShortCommit(t.Checked.Tree), lane.ShortCommit(meant)).WithHint("look again with `handoff task diff %s`", t.Key)
		}
		return task.Approve(run, t, now)
	})
}

// RejectOptions name a task, and say what is wrong with its work.
type RejectOptions struct{ Name, Text string }

// Check refuses a rejection that gives the worker nothing to go by.
func (o RejectOptions) Check() error {
	if strings.TrimSpace(o.Text) == "" {
		return fault.Refuse("a rejection needs a reason").WithHint("say what the worker is to change, or end the task with `handoff task cancel %s`", o.Name)
	}
	return nil
}

// Reject sends a task back to its worker.
func Reject(_ context.Context, r *delivery.Request, opts RejectOptions) (Changed, error) {
	return change(r, opts.Name, func(_ store.Q, run *task.Run, t *task.Task, now time.Time) error {
		t.SeenTree = ""
		return task.Reject(run, t, opts.Text, now)
	})
}

// Cancel ends a task. The remarks say where its work is kept, and which tasks can now not start.
func Cancel(ctx context.Context, r *delivery.Request, name string) (Changed, error) {
	m, err := findMailed(r, name)
	if err != nil {
		return Changed{}, err
	}
	if m != nil {
		return closeMailed(ctx, r, m, task.Cancelled)
	}
	var remarks []string
	agentStays := false
	changed, err := change(r, name, func(tx store.Q, _ *task.Run, t *task.Task, now time.Time) error {
		agentStays = t.Borrowed && t.State == task.Working
		if err := task.Cancel(t, now); err != nil {
			return err
		}
		active, err := task.Active(tx, r.Scope)
		remarks = cancelRemarks(t, active)
		return err
	})
	changed.Remarks = remarks
	if err != nil || !agentStays {
		return changed, err
	}
	return changed, tellToStop(ctx, r, changed.Task)
}

func cancelRemarks(cancelled *task.Task, active []*task.Task) (remarks []string) {
	switch {
	case cancelled.Borrowed:
		remarks = append(remarks, fmt.Sprintf("Its work stays in %s.", cancelled.Lane.Dir))
	case cancelled.Lane.Branch != "":
		remarks = append(remarks, fmt.Sprintf("Whatever was done is kept on the branch %s.", cancelled.Lane.Branch))
	}
	if cancelled.PR != "" {
		remarks = append(remarks, fmt.Sprintf("Its pull request %s stays open.", cancelled.PR))
	}
	for _, t := range active {
		if t.Stage == task.StageNew && slices.Contains(t.After, cancelled.ID) {
			remarks = append(remarks, fmt.Sprintf("%s comes after it and cannot start; change that with `handoff task edit %[1]s --after none`.", t.Key))
		}
	}
	return remarks
}

// RetryOptions name a task, with the person's advice and another client, if any.
type RetryOptions struct{ Name, Advice, Client string }

// Retry revives a stuck or cancelled task.
func Retry(_ context.Context, r *delivery.Request, opts RetryOptions) (Changed, error) {
	if err := checkOwnClient(r, opts.Client); err != nil {
		return Changed{}, err
	}
	return change(r, opts.Name, func(tx store.Q, run *task.Run, t *task.Task, now time.Time) error {
		holder, err := task.Find(tx, r.Scope, t.Key)
		if err != nil {
			return err
		}
		if holder.ID != t.ID && holder.IsActive() {
			return fault.Refuse("a newer task has the name %s", t.Key).WithHint("retry this one when that has ended")
		}
		if run.IsOpen() {
			t.Run = run.N
		}
		return task.Retry(run, t, opts.Advice, opts.Client, now)
	})
}

// checkOwnClient refuses a client that one task is to have, unless it can be started or none is named.
func checkOwnClient(r *delivery.Request, spec string) error {
	if spec == "" {
		return nil
	}
	root, err := projectRoot(r)
	if err != nil {
		return err
	}
	settings, err := config.Load(r.Home, root)
	if err != nil {
		return err
	}
	if _, err := checkClient(r, settings, root, spec); err != nil {
		return err
	}
	run, err := task.LastRun(r.DB, r.Scope)
	if err != nil || !run.IsOpen() {
		return err
	}
	return checkBudgets(r, settings, root, run, []string{spec})
}

// RevertOptions name a task that has landed. Output, if set, gets what the gate prints.
type RevertOptions struct {
	Name   string
	Output io.Writer
}

// Revert lands the reverse of a task through the gate.
func Revert(ctx context.Context, r *delivery.Request, opts RevertOptions) (tasklane.RevertResult, error) {
	t, err := find(r, opts.Name)
	if err != nil {
		return tasklane.RevertResult{}, err
	}
	root, err := projectRoot(r)
	if err != nil {
		return tasklane.RevertResult{}, err
	}
	return tasklane.Revert(ctx, r, tasklane.RevertOptions{Root: root, Task: t, Output: opts.Output})
}
