package notify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
)

// findTaskEvents adds the news among the events of tasks and runs that have come since the last call.
// It returns the number of the last, which the caller records once the whole round has succeeded.
func (n *notifier) findTaskEvents(found *findings, now time.Time) (int64, error) {
	latest, err := task.LastEvent(n.DB)
	if err != nil {
		return 0, fmt.Errorf("find the last event of a task: %w", err)
	}
	after := n.told.TaskEvent
	if after == latest {
		return latest, nil
	}
	if after > latest { // The store has been replaced.
		after = 0
	}
	filter := task.EventFilter{After: after, Through: latest, Since: now.Add(-newsTime), Kinds: newsKinds()}
	events, err := task.FindEvents(n.DB, filter, maxLookBack)
	if err != nil {
		return 0, fmt.Errorf("read the events of tasks: %w", err)
	}
	// Of several like events that were not read in time, only the last can still hold.
	type subject struct {
		scope, task string
		kind        task.EventKind
	}
	seen := map[subject]bool{}
	var news []event
	for _, e := range slices.Backward(events) {
		if seen[subject{e.Scope, e.Task, e.Kind}] {
			continue
		}
		seen[subject{e.Scope, e.Task, e.Kind}] = true
		state, err := n.stateFor(e.Event)
		if err != nil {
			return 0, fmt.Errorf("read the tasks of %s: %w", e.Scope, err)
		}
		if item, ok := taskEvent(e.Event, state); ok {
			news = append(news, item)
		}
	}
	slices.Reverse(news)
	found.events = append(found.events, news...)
	return latest, nil
}

func newsKinds() []string {
	var kinds []string
	for _, kind := range []task.EventKind{task.EventStuck, task.EventAwaits, task.EventAsks, task.EventSilent, task.EventPull,
		task.EventBudget, task.EventRunHeld, task.EventRunStalled, task.EventRunEnded} {
		kinds = append(kinds, string(kind))
	}
	return kinds
}

// taskState is how things stand now with the run and the task of an event.
type taskState struct {
	run      *task.Run
	progress task.Progress
	task     *task.Task // It is nil for an event of the run.
	// waitingSince is when the agent that has the task came into its present state.
	waitingSince time.Time
	// stopped says that the scope is halted or mail is off, which the person knows.
	stopped bool
}

func (n *notifier) stateFor(e task.Event) (taskState, error) {
	state := taskState{stopped: n.StopReason(e.Scope) != ""}
	var err error
	if state.run, err = task.LastRun(n.DB, e.Scope); err != nil {
		return state, err
	}
	if e.Task == "" {
		state.progress, err = task.ProgressOf(n.DB, state.run)
		return state, err
	}
	if state.task, err = task.Get(n.DB, e.Task); err != nil || state.task == nil {
		return state, err
	}
	seat := state.task.Worker
	if state.task.Stage == task.StageReview {
		seat = state.task.Reviewer
	}
	agent, err := team.Get(n.DB, e.Scope, seat.Name)
	if agent != nil {
		state.waitingSince = agent.Since
	}
	return state, err
}

// taskEvent reports false for an event that no longer holds, or that another notification tells.
func taskEvent(e task.Event, now taskState) (event, bool) {
	news, ok := runNews(e, now)
	if now.task != nil {
		news, ok = taskNews(e, now.task, now.run)
	}
	news.scope, news.key = e.Scope, fmt.Sprint("task ", e.N, " ", e.At.UnixMilli())
	// One dialog may be noted several times, as more of it becomes known.
	if e.Kind == task.EventAsks && !now.waitingSince.IsZero() {
		news.key, news.until = fmt.Sprint("asks ", e.Task, " ", now.waitingSince.UnixMilli()), e.At.Add(newsTime)
	}
	return news, ok
}

func runNews(e task.Event, now taskState) (event, bool) {
	run := now.run
	tally := fmt.Sprintf("%d of %s done", now.progress.Done, plain.Count(now.progress.Total, "task"))
	held := event{text: run.Held.Text, command: run.Held.Command}
	isHeld := run.Held.String() == e.Text
	switch e.Kind {
	case task.EventRunEnded:
		if run.IsOpen() { // The next has begun.
			tally = e.Text
		}
		return event{kind: "ended", title: "the run has ended", text: tally}, true
	case task.EventRunStalled:
		// A hold has a notification of its own, which says what to do.
		isNews := run.Stalled && run.Held.Text == "" && !now.stopped
		return event{kind: "stalled", title: "the run has stalled", text: tally + ", and " + e.Text, command: "handoff"}, isNews
	case task.EventBudget:
		held.kind, held.title = "budget", "the budget is reached"
		return held, isHeld
	case task.EventRunHeld:
		held.kind, held.title = "held", "the run is held"
		return held, isHeld && run.Held.Cause != "" // One without a cause is a halt.
	}
	return event{}, false
}

func taskNews(e task.Event, t *task.Task, run *task.Run) (event, bool) {
	if e.Kind == task.EventPull {
		return event{kind: "pull", title: t.Key + " has a pull request", text: e.Text}, t.IsOpen()
	}
	if t.Why.String() != e.Text {
		return event{}, false
	}
	news := event{text: t.Why.Text, command: t.Why.Command}
	switch {
	case t.Why.Cause == task.CauseBudget:
		news.kind, news.title = "budget", t.Key+" has reached its budget"
		return news, t.Why != run.Held
	case t.Why.Cause == task.CauseApproval:
		news.kind, news.title = "verdict", t.Key+" awaits your verdict"
	case e.Kind == task.EventAsks:
		news.kind, news.title, news.text = "asks", t.Key+" asks", strings.TrimPrefix(news.text, "asks: ")
		// A question by mail is told when it arrives.
		return news, !strings.HasPrefix(news.command, "handoff reply ")
	case e.Kind == task.EventSilent:
		news.kind, news.title = "silent", t.Key+" is silent"
	case e.Kind == task.EventAwaits:
		news.kind, news.title = "stuck", t.Key+" needs you"
	default:
		news.kind, news.title = "stuck", t.Key+" is stuck"
	}
	return news, true
}
