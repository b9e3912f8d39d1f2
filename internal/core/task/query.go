package task

import (
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"handoff/internal/storage/store"
)

// These queries serve the screens. None of them reads more tasks than it returns, however many a scope has.

// CountIn counts the scope's tasks in a state.
func CountIn(q store.Q, scope string, state State) (int, error) {
	return store.First(q, store.Column[int], "SELECT count(*) FROM tasks WHERE scope = ? AND state = ?", scope, string(state))
}

// InState returns the scope's tasks in a state: those that changed last first, or of those that have yet to start,
// the ones that have waited longest. A negative limit is none.
func InState(q store.Q, scope string, state State, limit int) ([]*Task, error) {
	order := "updated DESC, n DESC"
	if state == Waiting || state == Ready {
		order = "updated, n"
	}
	return store.All(q, scanTask, selectTasks+"WHERE scope = ? AND state = ? ORDER BY "+order+" LIMIT ?", scope, string(state), limit)
}

// Progress is how far a run has come. Cancelled tasks are in none of its numbers.
type Progress struct {
	Done  int `json:"done"`
	Total int `json:"total"`
	// NeedPerson counts the tasks that are stuck, or await the person's answer or verdict.
	NeedPerson int `json:"need_person"`
}

// ProgressOf counts the tasks of a run.
func ProgressOf(q store.Q, run *Run) (Progress, error) {
	scan := func(rows *sql.Rows) (p Progress, err error) {
		err = rows.Scan(&p.Done, &p.Total, &p.NeedPerson)
		return p, err
	}
	return store.First(q, scan, `SELECT count(*) FILTER (WHERE state = 'done'), count(*) FILTER (WHERE state != 'cancelled'),
		(SELECT count(*) FROM tasks WHERE run = ?1 AND state IN ('working', 'review', 'landing', 'stuck') AND data ->> '$.why.command' != '')
		FROM tasks WHERE run = ?1`, run.N)
}

// OpenRuns returns the runs that have not ended.
func OpenRuns(q store.Q) ([]*Run, error) {
	return store.All(q, scanRun, "SELECT n, data FROM runs INDEXED BY runs_open WHERE open ORDER BY scope")
}

// DoneAfter returns the scope's tasks that were done after the event numbered n, newest first, and how many there are
// without the limit. A negative limit is none.
func DoneAfter(q store.Q, scope string, n int64, limit int) (tasks []*Task, total int, err error) {
	const done = " FROM task_events INDEXED BY task_events_done WHERE kind = 'done' AND scope = ? AND n > ?"
	if total, err = store.First(q, store.Column[int], "SELECT count(*)"+done, scope, n); err != nil || total == 0 {
		return nil, 0, err
	}
	tasks, err = store.All(q, scanTask,
		"SELECT data FROM (SELECT task, n AS event"+done+" ORDER BY n DESC LIMIT ?) JOIN tasks ON id = task ORDER BY event DESC", scope, n, limit)
	return tasks, total, err
}

// EventFilter picks events. A field that is zero picks all.
type EventFilter struct {
	Scope string
	Task  string // This is a task's id.
	Agent string // This is the name of a task's worker or reviewer.
	Kinds []string
	// Since is the first moment that counts, and Until the first that does not.
	Since, Until time.Time
	// After and Through are the numbers of events.
	After, Through int64
}

// NamedEvent is an event with the key of its task, if it has one.
type NamedEvent struct {
	Event
	Key string `json:"key"`
}

// FindEvents returns the last events that a filter picks, oldest first. A negative limit is none.
func FindEvents(q store.Q, f EventFilter, limit int) ([]NamedEvent, error) {
	conditions, args := []string{"e.n > ?"}, []any{f.After}
	where := func(isSet bool, condition string, values ...any) {
		if isSet {
			conditions, args = append(conditions, condition), append(args, values...)
		}
	}
	kinds, err := json.Marshal(f.Kinds)
	if err != nil {
		return nil, err
	}
	where(f.Through > 0, "e.n <= ?", f.Through)
	where(f.Scope != "", "e.scope = ?", f.Scope)
	where(f.Task != "", "e.task = ?", f.Task)
	where(f.Agent != "", "lower(?) IN (lower(t.data ->> '$.worker.name'), lower(t.data ->> '$.reviewer.name'))", f.Agent)
	where(len(f.Kinds) > 0, "e.kind IN (SELECT value FROM json_each(?))", string(kinds))
	where(!f.Since.IsZero(), "e.at >= ?", f.Since.UnixMilli())
	where(!f.Until.IsZero(), "e.at < ?", f.Until.UnixMilli())
	events, err := store.All(q, scanNamedEvent, `SELECT e.n, e.scope, e.task, e.at, e.kind, e.text, coalesce(t.key, '')
		FROM task_events e LEFT JOIN tasks t ON t.id = e.task WHERE `+strings.Join(conditions, " AND ")+" ORDER BY e.n DESC LIMIT ?",
		append(args, limit)...)
	slices.Reverse(events)
	return events, err
}

func scanNamedEvent(rows *sql.Rows) (NamedEvent, error) {
	var e NamedEvent
	var at int64
	err := rows.Scan(&e.N, &e.Scope, &e.Task, &at, &e.Kind, &e.Text, &e.Key)
	e.At = time.UnixMilli(at).UTC()
	return e, err
}
