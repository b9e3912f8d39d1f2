package tasks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
	"handoff/internal/work/workspace"
)

// pause ends the keeper of a scope's run, so that nothing is launched until the person's next `do` or `restore`.
func pause(db *store.DB, scope string) error {
	var keeper proc.ID
	err := db.Write(func(tx store.Q) error {
		view, err := task.Load(tx, scope)
		if err != nil {
			return err
		}
		keeper = view.Run.Keeper
		task.Pause(view.Run, view.Tasks)
		return saveAll(tx, view.Run, view.Tasks)
	})
	if err != nil {
		return fmt.Errorf("pause the run of %s: %w", scope, err)
	}
	if keeper.PID == 0 {
		return nil
	}
	return keeper.Terminate()
}

// RootsOfRuns returns the projects whose runs PauseAll would pause.
func RootsOfRuns(h home.Home) (roots []string) {
	db, err := store.Peek(h, 5*time.Second)
	if err != nil {
		return nil // Without a store that can be read, no run goes on.
	}
	defer db.Close()
	runs, _ := task.OpenRuns(db) // A store from before tasks has no table of runs.
	for _, run := range runs {
		if run.Keeper.Alive() {
			roots = append(roots, run.Root)
		}
	}
	return roots
}

// PauseAll pauses the runs of all scopes, for an uninstall. A keeper would otherwise start the courier again.
func PauseAll(h home.Home) error {
	db, err := store.Peek(h, 5*time.Second)
	if err != nil {
		return nil //nolint:nilerr // Without a store that can be read, no run goes on.
	}
	defer db.Close()
	runs, _ := task.OpenRuns(db) // A store from before tasks has no table of runs.
	var failures []error
	for _, run := range runs {
		failures = append(failures, pause(db, run.Scope))
	}
	return errors.Join(failures...)
}

// pausing is the person's consent to end agents, which also pauses the run. The scheduler would otherwise bring them back.
type pausing struct {
	request *delivery.Request
	given   workspace.Consent
	paused  bool
	failure error
}

func (p *pausing) consent() workspace.Consent { return workspace.Consent{Ask: p.ask} }

func (p *pausing) ask(question string) bool {
	r := p.request
	run, err := task.LastRun(r.DB, r.Scope)
	if err != nil {
		p.failure = fmt.Errorf("look for an open run: %w", err)
		return false
	}
	if run.IsOpen() {
		question = "The open tasks will be paused, with their lanes kept. " + question
	}
	if !p.given.Agrees(question) {
		return false
	}
	if run.IsOpen() {
		p.failure = pause(r.DB, r.Scope)
		p.paused = p.failure == nil
	}
	return p.failure == nil
}

// EndTeam is workspace.End, and pauses the scope's run.
func EndTeam(ctx context.Context, r *delivery.Request, consent workspace.Consent) (workspace.EndResult, error) {
	p := &pausing{request: r, given: consent}
	agents, err := team.List(r.DB, r.Scope)
	if err != nil {
		return workspace.EndResult{}, fmt.Errorf("list the agents: %w", err)
	}
	if run, err := task.LastRun(r.DB, r.Scope); err == nil && run.IsOpen() && len(agents) == 0 {
		return p.endRunAlone()
	}
	result, err := workspace.End(ctx, r, p.consent())
	if p.failure != nil {
		return result, p.failure
	}
	result.Paused = p.paused
	return result, err
}

// endRunAlone serves a run that has no agent at the moment.
func (p *pausing) endRunAlone() (workspace.EndResult, error) {
	result := workspace.NewEndResult(p.request.Scope)
	if result.Paused = p.ask("Go on?"); result.Paused || p.failure != nil {
		return result, p.failure
	}
	return result, fault.Refuse("the run was left as it is").Coded("E601").WithHint("add --yes to pause it")
}

// KillPanes is workspace.Kill, and pauses the scope's run.
func KillPanes(ctx context.Context, r *delivery.Request, opts workspace.KillOptions) (workspace.KillResult, error) {
	p := &pausing{request: r, given: opts.Consent}
	opts.Consent = p.consent()
	result, err := workspace.Kill(ctx, r, opts)
	if p.failure != nil {
		return result, p.failure
	}
	result.Paused = p.paused
	return result, err
}

// RestoreTeam is workspace.Restore, and has the scope's run go on.
func RestoreTeam(ctx context.Context, r *delivery.Request, opts workspace.RestoreOptions) (workspace.StartResult, error) {
	result, err := workspace.Restore(ctx, r, opts)
	if err != nil || opts.DryRun {
		return result, err
	}
	resumed, err := resume(ctx, r)
	if resumed {
		result.Notes = append(result.Notes, "The open tasks go on: see them with `handoff task list`")
	}
	return result, err
}
