package tasks

import (
	"context"
	"fmt"
	"slices"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/store"
)

// Position is a place in the history of a run. Began and Seen are numbers of events.
type Position struct{ Run, Began, Seen int64 }

// FollowOptions say from where to follow a run, and who is told of each event. Its key is empty if it is the run's own.
type FollowOptions struct {
	From Position
	Show func(key string, e task.Event)
}

// Outcome is where a run has come to rest.
type Outcome struct {
	// Tasks has those that were open when the following began, and those that came later.
	Tasks []task.Summary
	// Held says why nothing new starts, if that is so.
	Held string
}

// AllDone reports whether every task is done.
func (o Outcome) AllDone() bool {
	return !slices.ContainsFunc(o.Tasks, func(t task.Summary) bool { return t.State != task.Done })
}

// followRest is the least time between two looks at a run, whose agents change the store far more often than it has news.
const followRest = 100 * time.Millisecond

// Follow shows a run's events until it has ended, or nothing can move without the person.
func Follow(ctx context.Context, r *delivery.Request, opts FollowOptions) (Outcome, error) {
	changes := watch.On(ctx, r.Home.Events())
	seen := opts.From.Seen
	for {
		// The run is read first, so that all that led to its rest is shown.
		run, err := task.LastRun(r.DB, r.Scope)
		if err != nil {
			return Outcome{}, fmt.Errorf("read the run: %w", err)
		}
		if seen, err = showEvents(r, seen, opts.Show); err != nil {
			return Outcome{}, fmt.Errorf("read the tasks' history: %w", err)
		}
		if run.N != opts.From.Run || !run.IsOpen() || run.Stalled {
			return outcome(r.DB, run, opts.From)
		}
		if !run.Keeper.Alive() {
			// Only a courier can note that the run is cut off.
			if err := daemon.Ensure(r.Home); err != nil {
				return Outcome{}, fmt.Errorf("start the courier: %w", err)
			}
		}
		changes.Rest(ctx, followRest)
		if err := changes.Sleep(ctx, 30*time.Second); err != nil {
			return Outcome{}, err
		}
	}
}

func showEvents(r *delivery.Request, seen int64, show func(string, task.Event)) (int64, error) {
	events, err := task.EventsAfter(r.DB, seen)
	if err != nil {
		return seen, err
	}
	for _, e := range events {
		seen = e.N
		if !team.Same(e.Scope, r.Scope) || e.Kind == task.EventAdded {
			continue
		}
		t, err := task.EarlierByID(r.DB, e.Task)
		if err != nil {
			return seen, err
		}
		show(t.Key, e)
	}
	return seen, nil
}

func outcome(q store.Q, latest *task.Run, from Position) (Outcome, error) {
	tasks, err := task.OfRunSince(q, from.Run, from.Began)
	if err != nil {
		return Outcome{}, fmt.Errorf("list the run's tasks: %w", err)
	}
	o := Outcome{Tasks: summaries(tasks)}
	if latest.N == from.Run {
		o.Held = latest.Held.String()
	}
	return o, nil
}
