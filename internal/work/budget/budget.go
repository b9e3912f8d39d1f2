// Package budget keeps the budgets of runs. The rules are in package task, and the counts in package usage.
//
// The scheduler learns from Observe what has been spent, and starts nothing past a limit. That is too slow for an
// agent in the middle of a turn, so each of its hooks asks too (hook.go). Neither reads a settings file: the limits
// and the prices are those that the person's last `do` stored with the run.
package budget

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/core/usage"
	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

// Observe adds to the facts what the run and its tasks have spent, and how full the clients' windows are.
// It pauses the agents that are over a budget, and lets those go on that no longer are.
func Observe(ctx context.Context, s *delivery.Service, view task.View, facts *task.Facts) error {
	run := view.Run
	if run.HasBudget() || run.Quota > 0 {
		// One unreadable transcript must not stop every task.
		if err := usage.Collect(ctx, s.Home, s.DB, run.Scope); err != nil && ctx.Err() == nil {
			log.Printf("budget: %v", err)
		}
	}
	ofRun, err := usage.OfRun(s.DB, run.Prices, run.Scope, run.N)
	if err != nil {
		return err
	}
	ofTasks, err := usage.OfTasks(s.DB, run.Prices, view.Tasks)
	if err != nil {
		return err
	}
	facts.RunSpent, facts.RunUnpriced = ofRun.Amount(), useOf(ofRun).Unpriced
	facts.Spent, facts.Unpriced = map[string]task.Amount{}, map[string]string{}
	facts.WindowUsed = usage.WindowUsed(s.Home, s.Now())
	stops := map[string]Stop{}
	for _, t := range view.Tasks {
		own := useOf(ofTasks[t.ID])
		facts.Spent[t.ID], facts.Unpriced[t.ID] = own.Spent, own.Unpriced
		if stop := stopFor(run, t, useOf(ofRun), own); stop.Reason != "" {
			stops[strings.ToLower(t.Worker.Name)], stops[strings.ToLower(t.Reviewer.Name)] = stop, stop
		}
	}
	isLimited := run.HasBudget() && len(view.Tasks) > 0
	if !isLimited && !files.Exists(markFile(s.Home, run.Scope)) {
		return nil
	}
	if err := pauseAgents(ctx, s, run.Scope, stops); err != nil {
		return err
	}
	return mark(s.Home, run.Scope, isLimited)
}

func useOf(total usage.Total) task.Use {
	use := task.Use{Spent: total.Amount()}
	if len(total.Unpriced) > 0 {
		use.Unpriced = total.Unpriced[0]
	}
	return use
}

// Stop says why an agent may use no model. The zero Stop lets it go on.
type Stop struct {
	Reason string
	// mayEnd says that the run has started the agent, and will resume it. Any other is the person's own.
	mayEnd bool
}

// stopFor applies the run's budgets to the agents of a task that has started.
func stopFor(run *task.Run, t *task.Task, ofRun, own task.Use) Stop {
	isGivenBack := t.Borrowed && !t.IsOpen()
	if !run.HasBudget() || t.Stage == task.StageNew || isGivenBack {
		return Stop{}
	}
	return Stop{Reason: run.OverBudget(ofRun, own).String(), mayEnd: !t.Borrowed}
}

// pauseAgents gives each agent of the scope the pause that stops has under its name in lower case, or none.
func pauseAgents(ctx context.Context, s *delivery.Service, scope string, stops map[string]Stop) error {
	agents, err := team.List(s.DB, scope)
	if err != nil {
		return fmt.Errorf("list the agents: %w", err)
	}
	for _, a := range agents {
		stop := stops[strings.ToLower(a.Name)]
		paused, err := s.Pause(a, stop.Reason)
		if errors.Is(err, delivery.ErrNoAgent) {
			continue
		}
		if err != nil {
			return fmt.Errorf("pause %s: %w", a.Name, err)
		}
		if stop.Reason != "" && stop.mayEnd {
			if err := endIfUnstopped(ctx, s, paused); err != nil {
				return err
			}
		}
	}
	return nil
}

// strayRequests is how many requests of one turn show that an agent's hooks have failed to stop it.
const strayRequests = 4

// endIfUnstopped ends a paused agent that goes on, as one does whose tools fire no hook.
func endIfUnstopped(ctx context.Context, s *delivery.Service, a *team.Agent) error {
	if !a.Process.Alive() {
		return nil
	}
	since := a.Pause.At
	if a.Turn.Began.After(since) {
		since = a.Turn.Began
	}
	made, err := usage.RequestsAfter(s.DB, a.Scope, a.Name, since)
	if err != nil || made < strayRequests || delivery.PersonIsAt(ctx, a) {
		return err
	}
	if err := a.Process.Terminate(); err != nil {
		return fmt.Errorf("end %s, which is over its budget: %w", a.Name, err)
	}
	return nil
}

// marks is the folder that has a file for each scope with a budget. Where it is missing, hooks have nothing to ask.
func marks(h home.Home) string { return h.Path("budgets") }

func markFile(h home.Home, scope string) string {
	return filepath.Join(marks(h), strings.ToLower(scope))
}

// AnyIsSet reports whether any scope may have a budget. It opens no store.
func AnyIsSet(h home.Home) bool { return files.Exists(marks(h)) }

func mark(h home.Home, scope string, isLimited bool) error {
	path := markFile(h, scope)
	if !isLimited {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("note that the budget has ended: %w", err)
		}
		_ = os.Remove(marks(h)) // It stays while another scope has a budget.
		return nil
	}
	if files.Exists(path) {
		return nil
	}
	if err := os.MkdirAll(marks(h), 0o700); err != nil {
		return fmt.Errorf("note the budget: %w", err)
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return fmt.Errorf("note the budget: %w", err)
	}
	return nil
}
