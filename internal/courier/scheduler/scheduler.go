// Package scheduler is the courier's loop that works the tasks. It decides nothing: the rules are in package task.
//
// For each scope it gathers the facts, has task.Plan record the next steps in one transaction, and only then takes
// them, each in a goroutine of its own. A step that was recorded and never finished is taken again, so the courier
// may die anywhere. Outcomes are applied by the loop itself, so the facts of a pass are never older than an outcome.
package scheduler

import (
	"context"
	"fmt"
	"log"
	"sync"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/redact"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
)

const (
	// lookEvery is how often a run is looked at although nothing has announced a change.
	lookEvery = 30 * time.Second
	// restTime is the least time between two passes, unless a step ends. Busy agents change the store far more often.
	restTime = 100 * time.Millisecond
	// afterFailure is the pause after a pass that failed, as on a full disk.
	afterFailure = 5 * time.Second
)

type scheduler struct {
	service  *delivery.Service
	changes  *watch.Watcher
	takeStep op.Op[task.Job, task.Outcome]
	workers  sync.WaitGroup
	gc       collector
	// taking has the step under way for each task, by the task's id. Only the loop touches it.
	taking map[string]*attempt
	// resting has, by scope, the tasks that the last pass saved with no step. The next need not decode them again.
	// A task with a step shares its lists with the goroutine that takes it, so it is never kept.
	resting map[string][]*task.Task
}

// attempt is one go at a step.
type attempt struct {
	job    task.Job
	cancel context.CancelFunc
	// abandoned says that the person has paused the run, so the step is taken again when they go on.
	abandoned bool
	// outcome is set before done is closed.
	outcome task.Outcome
	done    chan struct{}
}

// Run works the tasks of all scopes until ctx ends.
func Run(ctx context.Context, service *delivery.Service) { run(ctx, service, op.TakeStep) }

func run(ctx context.Context, service *delivery.Service, takeStep op.Op[task.Job, task.Outcome]) {
	ctx, stop := context.WithCancel(ctx)
	s := &scheduler{service: service, changes: watch.On(ctx, service.Home.Events()), takeStep: takeStep,
		taking: map[string]*attempt{}, resting: map[string][]*task.Task{}}
	defer s.gc.setBusy(false)
	defer s.workers.Wait()
	defer stop()
	for {
		pause, err := s.pass(ctx)
		if err != nil && ctx.Err() == nil {
			log.Printf("scheduler: %v", err)
			pause = min(pause, afterFailure)
		}
		due := time.Now().Add(pause)
		s.changes.Rest(ctx, min(pause, restTime))
		if s.changes.Sleep(ctx, time.Until(due)) != nil {
			return
		}
	}
}

// pass moves every scope on, and returns how long to sleep if nothing changes. A failure in one scope stops no other.
func (s *scheduler) pass(ctx context.Context) (pause time.Duration, failure error) {
	pause = time.Hour
	if err := s.applyOutcomes(ctx); err != nil {
		return pause, err
	}
	scopes, err := task.ScopesAtWork(s.service.DB)
	if err != nil {
		return pause, fmt.Errorf("find the scopes with tasks: %w", err)
	}
	s.gc.setBusy(len(scopes) > 0)
	for _, scope := range scopes {
		wake, err := s.advance(ctx, scope)
		if err != nil {
			failure = fmt.Errorf("scope %s: %w", scope, err)
		}
		pause = min(pause, lookEvery)
		if !wake.IsZero() {
			pause = min(pause, wake.Sub(s.service.Now()))
		}
	}
	return pause, failure
}

// applyOutcomes records what came of the steps that have ended.
func (s *scheduler) applyOutcomes(ctx context.Context) error {
	for id, a := range s.taking {
		select {
		case <-a.done:
		default:
			continue
		}
		// A step that the courier's own end has cut short is left for the next courier.
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if a.abandoned && a.outcome.Result != task.Succeeded {
			delete(s.taking, id)
			continue
		}
		_, err := task.Update(s.service.DB, a.job.Task.Scope, id, func(_ store.Q, run *task.Run, t *task.Task) error {
			task.Finish(run, t, a.job.Step, a.outcome, s.service.Now())
			return nil
		})
		if err != nil {
			return fmt.Errorf("record a step of the task %s: %w", a.job.Task.Key, err)
		}
		delete(s.taking, id)
	}
	return nil
}

// advance plans one scope and starts its steps. It returns when the plan wants another look, or the zero time.
func (s *scheduler) advance(ctx context.Context, scope string) (wake time.Time, err error) {
	view, err := task.Reload(s.service.DB, scope, task.View{Tasks: s.resting[scope]})
	delete(s.resting, scope) // A pass that fails may have changed them.
	if err != nil {
		return wake, err
	}
	env := view.Run.Keeper.Environ()
	facts, err := op.Run(ctx, s.entry(view.Run, env), op.ObserveTasks, view)
	if err != nil {
		return wake, fmt.Errorf("look at the agents: %w", err)
	}
	keeper := view.Run.Keeper
	facts.HasEnvironment = env != nil
	err = s.service.DB.Write(func(tx store.Q) (err error) {
		if view, err = task.Reload(tx, scope, view); err != nil {
			return err
		}
		// A `do`, or a task that brings its own agent, has come between, and the facts are from before it.
		if view.Run.Keeper != keeper || !facts.Cover(view.Tasks) {
			view, wake = task.View{}, s.service.Now()
			return nil
		}
		if facts.Earlier, err = earlierTasks(tx, view.Tasks); err != nil {
			return err
		}
		wake = task.Plan(view.Run, view.Tasks, facts, s.service.Now())
		if err := task.Save(tx, view.Tasks...); err != nil {
			return err
		}
		return task.SaveRun(tx, view.Run)
	})
	if err != nil {
		return wake, fmt.Errorf("record the next steps: %w", err)
	}
	for _, t := range view.Tasks {
		s.follow(ctx, view.Run, t, env)
		if t.Step == nil && t.IsActive() {
			s.resting[scope] = append(s.resting[scope], t)
		}
	}
	return wake, nil
}

// earlierTasks looks up what the tasks that have not started come after.
func earlierTasks(q store.Q, tasks []*task.Task) (map[string]task.Earlier, error) {
	earlier := map[string]task.Earlier{}
	for _, t := range tasks {
		earlier[t.ID] = task.Earlier{Key: t.Key, State: t.State}
	}
	for _, t := range tasks {
		if t.Stage != task.StageNew {
			continue
		}
		for _, id := range t.After {
			if _, known := earlier[id]; known {
				continue
			}
			found, err := task.EarlierByID(q, id)
			if err != nil {
				return nil, fmt.Errorf("look up the task %s: %w", id, err)
			}
			earlier[id] = found
		}
	}
	return earlier, nil
}

// follow starts the task's recorded step, or ends one that the task has dropped. A task never has two under way.
func (s *scheduler) follow(ctx context.Context, run *task.Run, t *task.Task, env proc.Env) {
	if a := s.taking[t.ID]; a != nil {
		if t.Step == nil || t.Step.N != a.job.Step.N {
			a.cancel()
		}
		if isPaused := run.Keeper.PID == 0; isPaused && a.job.Step.Kind != task.StepCleanUp {
			a.abandoned = true
			a.cancel()
		}
		return
	}
	if t.Step == nil {
		return
	}
	if env == nil && t.Step.Kind != task.StepCleanUp {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	a := &attempt{job: task.Job{Run: *run, Task: *t, Step: *t.Step}, cancel: cancel, done: make(chan struct{})}
	s.taking[t.ID] = a
	s.workers.Go(func() {
		defer s.changes.Signal()
		defer close(a.done)
		defer cancel()
		a.outcome = s.take(ctx, a.job, env)
	})
}

// take runs a step. All that it says is cleared of secrets here, since it is stored, shown and mailed.
func (s *scheduler) take(ctx context.Context, job task.Job, env proc.Env) task.Outcome {
	if env != nil {
		ctx = proc.OnBehalf(ctx, func() proc.Env { return env }, job.Task.Lane.Dir)
	}
	// A paused run has no environment, and its tasks are still cleaned up. The courier's own then finds tmux.
	entry := s.entry(&job.Run, proc.Environ(ctx))
	secrets := redact.Replacer(redact.SecretsOfEnv(env))
	var outcome task.Outcome
	err := fault.Caught(func() (err error) {
		outcome, err = op.Run(ctx, entry, s.takeStep, job)
		return err
	})
	if err != nil {
		outcome = task.Outcome{Result: task.Errored, Text: describe(err)}
		if fault.Of(err).Exit == fault.Internal && ctx.Err() == nil {
			log.Printf("scheduler: %s: %s: %v", job.Task.Key, job.Step.Kind, redact.Text(secrets.Replace(err.Error())))
		}
	}
	outcome.Text = redact.Text(secrets.Replace(plain.Text(outcome.Text)))
	return outcome
}

func describe(err error) string {
	refusal := fault.Of(err)
	if refusal.Hint == "" {
		return refusal.Error()
	}
	return fmt.Sprintf("%s (%s)", refusal, refusal.Hint)
}

// entry returns the courier's way into the table of operations, in the run's project and with the person's environment.
func (s *scheduler) entry(run *task.Run, env proc.Env) *op.Entry {
	caller := delivery.Caller{Kind: delivery.KindCourier, Dir: run.Root, Env: env}
	return op.EntryFor(&delivery.Request{Service: s.service, Caller: caller, Scope: run.Scope})
}
