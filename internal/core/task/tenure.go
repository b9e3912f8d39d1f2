package task

import (
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"handoff/internal/storage/store"
)

// Tenure is the time for which an agent's name belonged to a task. Until is zero while it still does.
type Tenure struct {
	Task        string
	Run         int64
	From, Until time.Time
}

// Tenures returns the tasks that an agent has worked on or reviewed since a time, in the order in which they began.
func Tenures(q store.Q, scope, name string, since time.Time) ([]Tenure, error) {
	tasks, err := store.All(q, scanTask, selectTasks+`WHERE n IN (
		SELECT n FROM tasks INDEXED BY tasks_worker WHERE scope = ?1 AND lower(data ->> '$.worker.name') = lower(?2)
		UNION ALL SELECT n FROM tasks INDEXED BY tasks_reviewer WHERE scope = ?1 AND lower(data ->> '$.reviewer.name') = lower(?2)
	) AND (active OR updated >= ?3)`, scope, name, since.UnixMilli())
	if err != nil {
		return nil, err
	}
	var tenures []Tenure
	for _, t := range tasks {
		if t.Started.IsZero() {
			continue // A task that waits for a borrowed agent has its name already.
		}
		tenure := Tenure{Task: t.ID, Run: t.Run, From: t.Started}
		if !t.IsActive() {
			tenure.Until = t.Updated
		}
		tenures = append(tenures, tenure)
	}
	slices.SortStableFunc(tenures, func(a, b Tenure) int { return a.From.Compare(b.From) })
	return tenures, nil
}

// TenureAt returns the newest of the tenures that held at a time, or the zero Tenure.
func TenureAt(tenures []Tenure, at time.Time) Tenure {
	for _, tenure := range slices.Backward(tenures) {
		hasEnded := !tenure.Until.IsZero() && at.After(tenure.Until)
		if !hasEnded && !at.Before(tenure.From.Truncate(time.Millisecond)) { // Clients record no finer times.
			return tenure
		}
	}
	return Tenure{}
}

// Keys returns the keys of the tasks with these ids.
func Keys(q store.Q, ids []string) (map[string]string, error) {
	list, err := json.Marshal(ids)
	if err != nil {
		return nil, err
	}
	keys := map[string]string{}
	scan := func(rows *sql.Rows) (struct{}, error) {
		var id, key string
		err := rows.Scan(&id, &key)
		keys[id] = key
		return struct{}{}, err
	}
	_, err = store.All(q, scan, "SELECT id, key FROM tasks WHERE id IN (SELECT value FROM json_each(?))", string(list))
	return keys, err
}
