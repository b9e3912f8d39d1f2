package team

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"handoff/internal/platform/proc"
	"handoff/internal/storage/store"
)

// Get returns the agent of that name, or nil.
func Get(q store.Q, scope, name string) (*Agent, error) {
	return store.First(q, scanAgent, "SELECT data FROM agents WHERE scope = ? AND name = ?", scope, name)
}

// List returns a scope's agents in the order of their enrolment, or with no scope all agents.
func List(q store.Q, scope string) ([]*Agent, error) {
	if scope == "" {
		return store.All(q, scanAgent, "SELECT data FROM agents ORDER BY scope, rowid")
	}
	return store.All(q, scanAgent, "SELECT data FROM agents WHERE scope = ? ORDER BY rowid", scope)
}

// BySession returns the agent that is bound to a session, or nil.
func BySession(q store.Q, session string) (*Agent, error) {
	if session == "" {
		return nil, nil
	}
	return store.First(q, scanAgent, "SELECT data FROM agents WHERE session = ?", session)
}

// KeyBySession is BySession for the status line, which needs only the names and would spend more time on the rest.
// The key is empty if no agent is bound to the session.
func KeyBySession(q store.Q, session string) (key Key, err error) {
	if session == "" {
		return key, nil
	}
	data, err := store.First(q, store.Column[[]byte], "SELECT data FROM agents WHERE session = ?", session)
	if err != nil || data == nil {
		return key, err
	}
	err = json.Unmarshal(data, &key)
	return key, err
}

// BindSession records that a session is an agent's, and takes it from any other.
func BindSession(tx store.Q, a *Agent) error {
	_, err := tx.Exec(`UPDATE agents SET session = '', data = json_set(data, '$.session.id', '')
		WHERE session = ? AND NOT (scope = ? AND name = ?)`, a.Session.ID, a.Scope, a.Name)
	if err != nil {
		return fmt.Errorf("take session %s from other agents: %w", a.Session.ID, err)
	}
	_, err = tx.Exec("REPLACE INTO sessions (id, scope, name) VALUES (?, ?, ?)", a.Session.ID, a.Scope, a.Name)
	return err
}

// ByPastSession returns the agent that a session belongs or once belonged to, or nil.
func ByPastSession(q store.Q, session string) (*Agent, error) {
	return store.First(q, scanAgent, "SELECT data FROM sessions JOIN agents USING (scope, name) WHERE id = ?", session)
}

// SessionOwners returns the agent of every session that has had one, by the session's id. The agent may have left since.
func SessionOwners(q store.Q) (map[string]Key, error) {
	owners := map[string]Key{}
	_, err := store.All(q, func(rows *sql.Rows) (struct{}, error) {
		var id string
		var owner Key
		err := rows.Scan(&id, &owner.Scope, &owner.Name)
		owners[id] = owner
		return struct{}{}, err
	}, "SELECT id, scope, name FROM sessions")
	return owners, err
}

// ByProcess returns the agents whose process or launcher has one of these pids. The caller must compare their start times.
func ByProcess(q store.Q, processes []proc.Info) ([]*Agent, error) {
	// Each pid is a parameter of its own, since setting up json_each is slow enough to show in a hook.
	parameters, pids := make([]string, len(processes)), make([]any, len(processes))
	for i, p := range processes {
		parameters[i], pids[i] = "?"+strconv.Itoa(i+1), p.PID
	}
	list := "(" + strings.Join(parameters, ", ") + ")"
	return store.All(q, scanAgent, "SELECT data FROM agents WHERE pid IN "+list+" OR launcher IN "+list+" ORDER BY rowid DESC", pids...)
}

// Key names an agent.
type Key struct{ Scope, Name string }

// Fold returns the key in lower case. Names are compared without case, so a map of agents is keyed by this form.
func (k Key) Fold() Key { return Key{strings.ToLower(k.Scope), strings.ToLower(k.Name)} }

func scanKey(rows *sql.Rows) (k Key, err error) {
	err = rows.Scan(&k.Scope, &k.Name)
	return k, err
}

// Unfinished returns the agents for which the courier has work even when no mail waits.
func Unfinished(q store.Q) ([]Key, error) {
	return store.All(q, scanKey, "SELECT scope, name FROM agents WHERE unfinished")
}

// Records returns what is stored of each agent, by its folded key. It serves to see which have changed, with no decoding.
func Records(q store.Q) (map[Key]string, error) {
	records := map[Key]string{}
	_, err := store.All(q, func(rows *sql.Rows) (struct{}, error) {
		var key Key
		var data string
		err := rows.Scan(&key.Scope, &key.Name, &data)
		records[key.Fold()] = data
		return struct{}{}, err
	}, "SELECT scope, name, data FROM agents")
	return records, err
}

// Save stores the agent if it has changed. Call it in the transaction that read it.
func Save(tx store.Q, a *Agent) error {
	data, err := json.Marshal(a)
	if err != nil || bytes.Equal(data, a.stored) {
		return err
	}
	_, err = tx.Exec(`INSERT INTO agents (scope, name, session, pid, launcher, unfinished, data) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
		ON CONFLICT (scope, name) DO UPDATE SET session = ?3, pid = ?4, launcher = ?5, unfinished = ?6, data = json_patch(data, ?7)`,
		a.Scope, a.Name, a.Session.ID, a.Process.PID, a.Launcher.PID, a.needsCourier(), string(data))
	a.stored = data
	return err
}

// Remove forgets an agent. Its mail stays.
func Remove(q store.Q, scope, name string) error {
	_, err := q.Exec("DELETE FROM agents WHERE scope = ? AND name = ?", scope, name)
	return err
}

// ForgetSession makes sure that a session does not get its name back.
func ForgetSession(tx store.Q, session string) error {
	_, err := tx.Exec("DELETE FROM sessions WHERE id = ?", session)
	return err
}

// Repair drops the agents of a damaged store whose record makes no sense, and counts the rest.
func Repair(tx store.Q) (int, error) {
	if _, err := tx.Exec("DELETE FROM agents WHERE NOT json_valid(data)"); err != nil {
		return 0, err
	}
	return store.First(tx, store.Column[int], "SELECT count(*) FROM agents")
}
