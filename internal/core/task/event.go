package task

import (
	"database/sql"
	"fmt"
	"time"

	"handoff/internal/storage/store"
)

// Event is a line of a task's history, or of a run's if Task is empty.
type Event struct {
	N     int64     `json:"n"`
	Scope string    `json:"scope"`
	Task  string    `json:"task"`
	At    time.Time `json:"at"`
	Kind  EventKind `json:"kind"`
	Text  string    `json:"text"`
}

// EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	EventAdded      EventKind = "added"
	EventEdited     EventKind = "edited"
	EventStarted    EventKind = "started"
	EventLaunched   EventKind = "launched"
	EventDied       EventKind = "died"
	EventLimited    EventKind = "limited"
	EventReminded   EventKind = "reminded"
	EventRefused    EventKind = "refused"
	EventAsks       EventKind = "asks"
	EventSilent     EventKind = "silent"
	EventHandedBack EventKind = "handed back"
	EventPassed     EventKind = "passed"
	EventFailed     EventKind = "failed"
	EventApproved   EventKind = "approved"
	EventChanges    EventKind = "changes"
	EventAwaits     EventKind = "awaits you"
	EventConflict   EventKind = "conflict"
	EventPull       EventKind = "pull request"
	EventPushed     EventKind = "pushed"
	EventMerged     EventKind = "merged in"
	EventError      EventKind = "error"
	EventStuck      EventKind = "stuck"
	EventRetried    EventKind = "retried"
	EventDone       EventKind = "done"
	EventCancelled  EventKind = "cancelled"
	EventClosed     EventKind = "closed"
	EventReverted   EventKind = "reverted"

	EventBudget     EventKind = "budget"
	EventRunHeld    EventKind = "run held"
	EventRunStalled EventKind = "run stalled"
	EventRunEnded   EventKind = "run ended"
)

// EventKinds lists every kind of event.
func EventKinds() []EventKind {
	return []EventKind{
		EventAdded, EventEdited, EventStarted, EventLaunched, EventDied, EventLimited, EventReminded, EventRefused, EventAsks,
		EventSilent, EventHandedBack, EventPassed, EventFailed, EventApproved, EventChanges, EventAwaits, EventConflict, EventPull,
		EventError, EventStuck, EventRetried, EventDone, EventCancelled, EventClosed, EventReverted, EventBudget, EventRunHeld,
		EventRunStalled, EventRunEnded,
	}
}

// Note adds an event to the task's history. Save stores it.
func (t *Task) Note(kind EventKind, text string, now time.Time) {
	t.events = append(t.events, Event{Scope: t.Scope, Task: t.ID, At: now, Kind: kind, Text: text})
	t.Updated = now
}

func (r *Run) note(kind EventKind, text string, now time.Time) {
	r.events = append(r.events, Event{Scope: r.Scope, At: now, Kind: kind, Text: text})
}

func saveEvents(tx store.Q, events []Event) error {
	for _, e := range events {
		_, err := tx.Exec("INSERT INTO task_events (scope, task, at, kind, text) VALUES (?, ?, ?, ?, ?)",
			e.Scope, e.Task, e.At.UnixMilli(), string(e.Kind), e.Text)
		if err != nil {
			return fmt.Errorf("store an event of a task: %w", err)
		}
	}
	return nil
}

const selectEvents = "SELECT n, scope, task, at, kind, text FROM task_events "

func scanEvent(rows *sql.Rows) (Event, error) {
	var e Event
	var at int64
	err := rows.Scan(&e.N, &e.Scope, &e.Task, &at, &e.Kind, &e.Text)
	e.At = time.UnixMilli(at).UTC()
	return e, err
}

// History returns a task's events, oldest first.
func History(q store.Q, id string) ([]Event, error) {
	return store.All(q, scanEvent, selectEvents+"WHERE task = ? ORDER BY n", id)
}

// EventsAfter returns the events of all scopes that came after the one numbered n, oldest first.
func EventsAfter(q store.Q, n int64) ([]Event, error) {
	return store.All(q, scanEvent, selectEvents+"WHERE n > ? ORDER BY n", n)
}

// LastEvent returns the number of the newest event, or 0.
func LastEvent(q store.Q) (int64, error) {
	return store.First(q, store.Column[int64], "SELECT coalesce(max(n), 0) FROM task_events")
}
