package tasks

import (
	"context"
	"fmt"
	"io"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/store"
	"handoff/internal/work/tasklane"
	"handoff/internal/work/workspace"
)

// StartOptions is a proposal that the person has confirmed.
type StartOptions struct {
	Proposal *Proposal
	// Output, if set, gets what the set-up command and the gate print on the base.
	Output io.Writer
}

// Started is a run that goes on.
type Started struct {
	// Added has the new tasks, and Open all that are to be worked on.
	Added, Open []task.Summary
	// Position is where Follow begins.
	Position Position
}

// Start tries the base, stores the new tasks, and begins the run or has it go on.
func Start(ctx context.Context, r *delivery.Request, opts StartOptions) (Started, error) {
	p := opts.Proposal
	if p.IsNews || p.NewBranch {
		if opts.Output != nil && p.Options.Gate != "" && !p.redBase {
			fmt.Fprintf(opts.Output, "Trying the gate on %s first.\n", plain.Text(p.Options.Onto))
		}
		base := tasklane.BaseOptions{Root: p.root, Options: p.Options, Red: p.redBase, Output: opts.Output}
		if _, err := tasklane.TryBase(ctx, r, base); err != nil {
			return Started{}, err
		}
	}
	if _, err := workspace.EnsureScope(r, p.root); err != nil {
		return Started{}, err
	}
	var started Started
	err := withKeeper(ctx, r, func(tx store.Q, keeper proc.ID) (err error) {
		started, err = p.store(tx, r, keeper)
		return err
	})
	return started, err
}

// store looks at the store afresh, since another command may have come between.
func (p *Proposal) store(tx store.Q, r *delivery.Request, keeper proc.ID) (Started, error) {
	view, err := task.Load(tx, r.Scope)
	if err != nil {
		return Started{}, fmt.Errorf("list the open tasks: %w", err)
	}
	lastEvent, err := task.LastEvent(tx)
	if err != nil {
		return Started{}, fmt.Errorf("read the tasks' history: %w", err)
	}
	fresh, _, err := p.batch.build(tx, r.Now())
	if err != nil {
		return Started{}, err
	}
	run := view.Run
	if !run.IsOpen() {
		run = &task.Run{Scope: r.Scope, Began: r.Now()}
	}
	run.Root, run.Options, run.Keeper = p.root, p.Options, keeper
	run.Jobs, run.Budget, run.TaskBudget, run.Quota = p.Jobs, p.Budget, p.TaskBudget, p.Quota
	run.Prices = p.prices
	if err := task.SaveRun(tx, run); err != nil {
		return Started{}, err
	}
	var open []*task.Task
	for _, t := range append(view.Tasks, fresh...) {
		if !t.IsOpen() {
			continue
		}
		options := p.Options
		if t.Options != nil {
			options = revise(t, p.Options, p.given)
		}
		t.Run, t.Options = run.N, &options
		open = append(open, t)
	}
	task.Continue(run, open, r.Now())
	started := Started{Added: summaries(fresh), Open: summaries(open), Position: Position{Run: run.N, Began: lastEvent, Seen: lastEvent}}
	return started, saveAll(tx, run, open)
}

// resume has an open run go on as it was confirmed, in the caller's environment, if the caller is the person.
func resume(ctx context.Context, r *delivery.Request) (resumed bool, err error) {
	run, err := task.LastRun(r.DB, r.Scope)
	if err != nil {
		return false, fmt.Errorf("look for an open run: %w", err)
	}
	if !run.IsOpen() || !r.IsPerson() {
		return false, nil
	}
	root, err := projectRoot(r)
	if err != nil {
		return false, err
	}
	err = withKeeper(ctx, r, func(tx store.Q, keeper proc.ID) error {
		view, err := task.Load(tx, r.Scope)
		if err != nil {
			return err
		}
		view.Run.Root, view.Run.Keeper = root, keeper
		task.Continue(view.Run, view.Tasks, r.Now())
		return saveAll(tx, view.Run, view.Tasks)
	})
	return err == nil, err
}
