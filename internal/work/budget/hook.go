package budget

import (
	"context"
	"errors"
	"fmt"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/core/usage"
	"handoff/internal/platform/files"
	"handoff/internal/platform/watch"
)

const (
	// personTime is how long a hook holds a turn back while a person is at the pane. Clients give up on a hook later.
	personTime = 5 * time.Minute
	// exitTime is how long a hook holds a turn back while its client ends.
	exitTime = 10 * time.Second
)

// concerns reports whether a request to the model can follow an event.
func concerns(e client.Event) bool {
	return e.Kind == client.ToolsDone || e.Kind == client.Prompted || e.Kind == client.Stopping
}

// AtHook keeps the budgets at a hook of an agent or of one of its subagents. It reports whether its output is the
// hook's whole answer. A prompt of the person's own always goes through.
func AtHook(ctx context.Context, s *delivery.Service, a *team.Agent, e client.Event) (client.Output, bool, error) {
	if !concerns(e) {
		return client.Output{}, false, nil
	}
	stop, err := check(ctx, s, a)
	if err != nil {
		return client.Output{}, false, fmt.Errorf("check the budget of %s: %w", a.Name, err)
	}
	// A pause keeps mail from making the turn go on, and has delivery turn rings away.
	_, pauseErr := s.Pause(a, stop.Reason)
	if stop.Reason == "" {
		return client.Output{}, false, pauseErr
	}
	c, reason := clients.Named(a.Client), "handoff: stop here, since "+stop.Reason
	isClientsOwnPrompt := e.Kind == client.Prompted && !e.Human && e.Ring == ""
	if isClientsOwnPrompt {
		return c.Answer(e, client.Answer{Block: reason}), true, pauseErr
	}
	meter, ok := c.(client.Meter)
	if !ok || e.Kind != client.ToolsDone {
		return client.Output{}, false, pauseErr
	}
	out, obeys := meter.Stop(e, reason)
	switch {
	case obeys && !e.Guest:
		err = s.EndTurn(a)
	case !obeys && stop.mayEnd:
		err = endClient(ctx, s, a)
	}
	return out, true, errors.Join(pauseErr, err)
}

// check says whether an agent is over a budget, counting the request that has just been answered. It leaves the
// storing of that to the courier unless a limit is near, since a write would slow every hook.
func check(ctx context.Context, s *delivery.Service, a *team.Agent) (Stop, error) {
	if !files.Exists(markFile(s.Home, a.Scope)) {
		return Stop{}, nil
	}
	t, _, err := task.OfAgent(s.DB, a.Scope, a.Name)
	if err != nil || t == nil {
		return Stop{}, err
	}
	run, err := task.LastRun(s.DB, a.Scope)
	if err != nil {
		return Stop{}, err
	}
	// What the courier stores between this and the sums is counted twice, and so never missed.
	unread, isAll, err := usage.Unread(s.DB, run.Prices, a.Scope)
	if err != nil {
		return Stop{}, err
	}
	if isAll {
		if stop, err := stopWith(s, run, t, unread); err != nil || stop.Reason == "" {
			return stop, err
		}
	}
	collectErr := usage.Collect(ctx, s.Home, s.DB, a.Scope)
	stop, err := stopWith(s, run, t, usage.Total{})
	if stop.Reason != "" {
		return stop, nil
	}
	return stop, errors.Join(collectErr, err)
}

// stopWith applies the budgets to the stored sums with some more use on top.
func stopWith(s *delivery.Service, run *task.Run, t *task.Task, more usage.Total) (Stop, error) {
	var ofRun, own usage.Total
	var err error
	if run.Budget != (task.Amount{}) {
		if ofRun, err = usage.OfRun(s.DB, run.Prices, run.Scope, run.N); err != nil {
			return Stop{}, err
		}
	}
	if run.TaskBudget != (task.Amount{}) {
		if own, err = usage.OfTask(s.DB, run.Prices, t.Scope, t.ID); err != nil {
			return Stop{}, err
		}
	}
	return stopFor(run, t, useOf(ofRun.Plus(more)), useOf(own.Plus(more))), nil
}

// endClient ends a client that no answer can stop, while it waits for this hook. Its work and its conversation are
// on disk, and the run resumes it. While a person is at its pane, the turn is only held back.
func endClient(ctx context.Context, s *delivery.Service, a *team.Agent) error {
	atPane, cancel := context.WithTimeout(ctx, personTime)
	defer cancel()
	for delivery.PersonIsAt(ctx, a) {
		if watch.Pause(atPane, time.Second) != nil {
			return nil //nolint:nilerr // The next hook tries again.
		}
		if stop, err := check(ctx, s, a); err != nil || stop.Reason == "" {
			return err
		}
	}
	if err := a.Process.Terminate(); err != nil {
		return fmt.Errorf("end %s, which is over its budget: %w", a.Name, err)
	}
	ending, cancel := context.WithTimeout(ctx, exitTime)
	defer cancel()
	for a.Process.Alive() {
		if watch.Pause(ending, 20*time.Millisecond) != nil {
			return fmt.Errorf("%s is over its budget, and does not end", a.Name)
		}
	}
	return nil
}
