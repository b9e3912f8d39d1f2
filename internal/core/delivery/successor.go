package delivery

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

	"handoff/internal/client"
	"handoff/internal/core/lineage"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/store"
)

// Successor is a client that was launched to take over a name. Until its first hook the name stays with its holder,
// so a launch that fails changes nothing. This file has all SQL for their table, whose stored name is heirs.
type Successor struct {
	Enrolment
	Document string
}

// ExpectSuccessor records a successor, in place of any other for that name.
func ExpectSuccessor(tx store.Q, document string, e Enrolment) error {
	data, err := json.Marshal(e)
	if err != nil {
		return fmt.Errorf("encode the successor of %s: %w", e.Name, err)
	}
	_, err = tx.Exec("REPLACE INTO heirs (scope, name, document, data) VALUES (?, ?, ?, ?)", e.Scope, e.Name, document, string(data))
	return err
}

const selectSuccessors = "SELECT document, data FROM heirs"

func scanSuccessor(rows *sql.Rows) (*Successor, error) {
	next := &Successor{}
	var data []byte
	if err := rows.Scan(&next.Document, &data); err != nil {
		return nil, err
	}
	return next, json.Unmarshal(data, &next.Enrolment)
}

// PendingSuccessor returns the successor that a name waits for, or nil.
func PendingSuccessor(q store.Q, key team.Key) (*Successor, error) {
	return store.First(q, scanSuccessor, selectSuccessors+" WHERE scope = ? AND name = ?", key.Scope, key.Name)
}

// CancelSuccessor stops waiting for a name's successor.
func CancelSuccessor(q store.Q, key team.Key) error {
	_, err := q.Exec("DELETE FROM heirs WHERE scope = ? AND name = ?", key.Scope, key.Name)
	return err
}

// promoteByHook gives the name, and with it the mail, to the successor whose first hook this is. It returns nil for any other session.
func (s *Service) promoteByHook(e client.Event, from Origin, processes []proc.Info) (*team.Agent, error) {
	// A store that no command has migrated yet has no such table, and so no successor.
	pending, _ := store.All(s.DB, scanSuccessor, selectSuccessors)
	for _, next := range pending {
		if next.Client == from.Client.Traits().Name && hasProcess(processes, next.Process) {
			return s.PromoteSuccessor(next, e.Session)
		}
	}
	return nil, nil
}

// PromoteSuccessor moves a name to its successor, and returns nil if the name no longer waits for this one.
// A client without hooks has no session.
func (s *Service) PromoteSuccessor(next *Successor, session string) (*team.Agent, error) {
	var a *team.Agent
	err := s.DB.Write(func(tx store.Q) error {
		pending, err := PendingSuccessor(tx, next.Key)
		if err != nil {
			return fmt.Errorf("look up the successor of %s: %w", next.Name, err)
		}
		if pending == nil || pending.Process != next.Process {
			return nil
		}
		if err := s.retire(tx, next.Key); err != nil {
			return fmt.Errorf("take the name %s from its session: %w", next.Name, err)
		}
		next.Session.ID, next.Session.Transcript = session, ""
		if a, err = s.Enrol(tx, next.Enrolment); err != nil {
			return err
		}
		if err := CancelSuccessor(tx, next.Key); err != nil {
			return err
		}
		return lineage.AddSuccessor(tx, lineage.Successor{Session: cmp.Or(session, next.Document), Client: next.Client, Document: next.Document})
	})
	return a, err
}

// retire takes a name from its session, and queues again the mail that this has not replied to.
func (s *Service) retire(tx store.Q, key team.Key) error {
	a, err := team.Get(tx, key.Scope, key.Name)
	if err != nil || a == nil {
		return err
	}
	t := s.within(tx, a)
	if err := t.readTranscript(); err != nil {
		return err
	}
	if err := t.requeueUnanswered(); err != nil {
		return err
	}
	notePredecessor(a)
	// Clear the state, or Enrol would tell the waiting senders that this agent has exited.
	a.State, a.Session, a.CutOff = "", client.Session{}, false
	a.Turn, a.Limit, a.ToldHalt = team.Turn{}, team.Limit{}, ""
	return team.Save(tx, a)
}

// notePredecessor remembers the pane that the agent's session is left in, so that remove can close it.
func notePredecessor(a *team.Agent) {
	const most = 20
	if a.Pane.ID == "" {
		return
	}
	kept := a.Predecessors[max(0, len(a.Predecessors)-most+1):]
	latest := team.Predecessor{Client: a.Client, Process: a.Process, Pane: a.Pane, Limited: a.State == team.Limited}
	a.Predecessors = append(slices.Clone(kept), latest)
}
