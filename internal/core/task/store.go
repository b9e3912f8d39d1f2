package task

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"

	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

const selectTasks = "SELECT data FROM tasks "

func scanTask(rows *sql.Rows) (*Task, error) {
	t := &Task{}
	if err := rows.Scan(&t.stored); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(t.stored, t); err != nil {
		return nil, fmt.Errorf("read a task: %w", err)
	}
	return t, nil
}

// Get returns the task with this id, or nil.
func Get(q store.Q, id string) (*Task, error) {
	return store.First(q, scanTask, selectTasks+"WHERE id = ?", id)
}

// Find returns the scope's task with this id or key. Of several with one key, it returns the active one, else the newest.
func Find(q store.Q, scope, name string) (*Task, error) {
	t, err := store.First(q, scanTask, selectTasks+`WHERE n IN (
		SELECT n FROM tasks WHERE id = ?2 AND scope = ?1 UNION ALL SELECT n FROM tasks WHERE scope = ?1 AND key = ?2
	) ORDER BY id = ?2 DESC, active DESC, n DESC LIMIT 1`, scope, name)
	if err != nil {
		return nil, err
	}
	if t == nil {
		return nil, fault.Refuse("team %s has no task %q", scope, name).WithHint("see the tasks with `handoff task list --all`")
	}
	return t, nil
}

// ByOrigin returns the scope's newest task that came from this item of a plan or this issue, or nil.
func ByOrigin(q store.Q, scope, origin string) (*Task, error) {
	return store.First(q, scanTask, selectTasks+"WHERE scope = ? AND origin = ? ORDER BY n DESC LIMIT 1", scope, origin)
}

// FromSource returns the scope's tasks whose origins begin with a text, oldest first.
func FromSource(q store.Q, scope, prefix string) ([]*Task, error) {
	return store.All(q, scanTask, selectTasks+"WHERE scope = ? AND origin >= ? AND origin < ? ORDER BY n", scope, prefix, prefix+"\U0010ffff")
}

// ActiveKeys returns the keys of the scope's active tasks.
func ActiveKeys(q store.Q, scope string) ([]string, error) {
	return store.All(q, store.Column[string], "SELECT key FROM tasks INDEXED BY tasks_active WHERE scope = ? AND active", scope)
}

// HasHadKey reports whether any task of the scope has this key.
func HasHadKey(q store.Q, scope, key string) (bool, error) {
	return store.First(q, store.Column[bool], "SELECT EXISTS (SELECT 1 FROM tasks WHERE scope = ? AND key = ?)", scope, key)
}

// CountAddedByOthers counts the tasks that the person did not add, among the active ones and those of the run if it is open.
func CountAddedByOthers(q store.Q, run *Run, person string) (int, error) {
	return store.First(q, store.Column[int], `SELECT count(*) FROM tasks WHERE n IN (
		SELECT n FROM tasks INDEXED BY tasks_active WHERE scope = ? AND active UNION SELECT n FROM tasks WHERE ? AND run = ?
	) AND data ->> '$.added_by' != ?`, run.Scope, run.IsOpen(), run.N, person)
}

// OfRunSince returns the tasks of a run that are open, or to which anything has happened after the event numbered n.
func OfRunSince(q store.Q, run, n int64) ([]*Task, error) {
	return store.All(q, scanTask, selectTasks+`WHERE run = ? AND (state NOT IN ('done', 'cancelled')
		OR id IN (SELECT task FROM task_events WHERE n > ? AND kind IN ('done', 'cancelled'))) ORDER BY n`, run, n)
}

// Active returns the scope's tasks for which anything is left to do, oldest first.
func Active(q store.Q, scope string) ([]*Task, error) {
	return store.All(q, scanTask, selectActive, scope)
}

const selectActive = selectTasks + "INDEXED BY tasks_active WHERE scope = ? AND active ORDER BY n"

// Load returns the scope's last run and its active tasks.
func Load(q store.Q, scope string) (View, error) {
	run, err := LastRun(q, scope)
	if err != nil {
		return View{}, err
	}
	tasks, err := Active(q, scope)
	return View{Run: run, Tasks: tasks}, err
}

// Reload is Load that takes over those tasks of an earlier view which are still as stored, since decoding is most of the cost.
// The caller must not have changed them.
func Reload(q store.Q, scope string, earlier View) (View, error) {
	run, err := LastRun(q, scope)
	if err != nil {
		return View{}, err
	}
	known := map[string]*Task{}
	for _, t := range earlier.Tasks {
		known[string(t.stored)] = t
	}
	scan := func(rows *sql.Rows) (*Task, error) {
		var stored []byte
		if err := rows.Scan(&stored); err != nil {
			return nil, err
		}
		if t := known[string(stored)]; t != nil {
			return t, nil
		}
		return scanTask(rows)
	}
	tasks, err := store.All(q, scan, selectActive, scope)
	return View{Run: run, Tasks: tasks}, err
}

// EarlierByID returns the key and the state of a task. The state is empty if there is no such task.
func EarlierByID(q store.Q, id string) (Earlier, error) {
	scan := func(rows *sql.Rows) (Earlier, error) {
		var e Earlier
		err := rows.Scan(&e.Key, &e.State)
		return e, err
	}
	return store.First(q, scan, "SELECT key, state FROM tasks WHERE id = ?", id)
}

// All returns every task of the scope, oldest first.
func All(q store.Q, scope string) ([]*Task, error) {
	return store.All(q, scanTask, selectTasks+"WHERE scope = ? ORDER BY n", scope)
}

// OfAgent returns the active task whose worker or reviewer has this name, with its role. Without one it returns nil.
func OfAgent(q store.Q, scope, name string) (*Task, Role, error) {
	for _, role := range []Role{Worker, Reviewer} {
		t, err := store.First(q, scanTask, selectTasks+`INDEXED BY tasks_active
			WHERE scope = ? AND active AND state != 'waiting' AND data ->> ? = ? COLLATE NOCASE ORDER BY n LIMIT 1`,
			scope, "$."+string(role)+".name", name)
		if err != nil || t != nil {
			return t, role, err
		}
	}
	return nil, "", nil
}

// ScopesAtWork returns the scopes that have an active task or an open run.
func ScopesAtWork(q store.Q) ([]string, error) {
	return store.All(q, store.Column[string],
		"SELECT scope FROM tasks INDEXED BY tasks_active WHERE active UNION SELECT scope FROM runs WHERE open")
}

// Save stores new and changed tasks with their events. Load a task in the same transaction that saves it.
func Save(tx store.Q, tasks ...*Task) error {
	for _, t := range tasks {
		if err := save(tx, t); err != nil {
			return fmt.Errorf("store the task %s: %w", t.Key, err)
		}
	}
	return nil
}

func save(tx store.Q, t *Task) error {
	if err := saveEvents(tx, t.events); err != nil {
		return err
	}
	t.events = nil
	data, err := json.Marshal(t)
	if err != nil || bytes.Equal(data, t.stored) {
		return err
	}
	_, err = tx.Exec(`INSERT INTO tasks (id, scope, key, origin, run, state, active, updated, data) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET key = excluded.key, run = excluded.run, state = excluded.state,
			active = excluded.active, updated = excluded.updated, data = excluded.data`,
		t.ID, t.Scope, t.Key, t.Origin, t.Run, string(t.State), t.IsActive(), t.Updated.UnixMilli(), string(data))
	if err != nil {
		return err
	}
	t.stored = data
	return nil
}

func scanRun(rows *sql.Rows) (*Run, error) {
	r := &Run{}
	var n int64
	if err := rows.Scan(&n, &r.stored); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(r.stored, r); err != nil {
		return nil, fmt.Errorf("read a run: %w", err)
	}
	r.N = n
	return r, nil
}

// LastRun returns the scope's newest run. If there has been none, it returns one that has not begun.
func LastRun(q store.Q, scope string) (*Run, error) {
	r, err := store.First(q, scanRun, "SELECT n, data FROM runs WHERE scope = ? ORDER BY n DESC LIMIT 1", scope)
	if err != nil || r != nil {
		return r, err
	}
	return &Run{Scope: scope}, nil
}

// SaveRun stores a run that has begun, and gives a new one its number.
func SaveRun(tx store.Q, r *Run) error {
	if r.Began.IsZero() {
		return nil
	}
	if r.N == 0 {
		n, err := store.First(tx, store.Column[int64], "INSERT INTO runs (scope, open, data) VALUES (?, 1, '{}') RETURNING n", r.Scope)
		if err != nil {
			return fmt.Errorf("begin a run: %w", err)
		}
		r.N = n
	}
	if err := saveEvents(tx, r.events); err != nil {
		return err
	}
	r.events = nil
	data, err := json.Marshal(r)
	if err != nil || bytes.Equal(data, r.stored) {
		return err
	}
	if _, err := tx.Exec("UPDATE runs SET open = ?, data = ? WHERE n = ?", r.IsOpen(), string(data), r.N); err != nil {
		return fmt.Errorf("store the run: %w", err)
	}
	r.stored = data
	return nil
}

// Update changes the task with this id or key, and its scope's run, in one transaction. It returns the task as it then is.
func Update(db *store.DB, scope, name string, change func(tx store.Q, run *Run, t *Task) error) (*Task, error) {
	var t *Task
	err := db.Write(func(tx store.Q) error {
		run, err := LastRun(tx, scope)
		if err != nil {
			return err
		}
		if t, err = Find(tx, scope, name); err != nil {
			return err
		}
		if err := change(tx, run, t); err != nil {
			return err
		}
		if err := Save(tx, t); err != nil {
			return err
		}
		return SaveRun(tx, run)
	})
	return t, err
}
