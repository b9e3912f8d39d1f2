package delivery

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"slices"

	"handoff/internal/client"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/store"
)

// Successor is a client that was launched to take over a name. Until its first hook the name stays with its holder,
// so a launch that fails changes nothing.
type Successor struct {
	Enrolment
	Document string
}

// ExpectSuccessor records an heir, in place of any other for that name.
func ExpectSuccessor(tx store.Q, document string, e Enrolment) error {
	data, err := json.Marshal(e)
	if err == nil {
		_, err = tx.Exec("REPLACE INTO heirs (scope, name, document, data) VALUES (?, ?, ?, ?)", e.Scope, e.Name, document, string(data))
	}
	return err
}

func scanHeir(rows *sql.Rows) (*Successor, error) {
	h := &Successor{}
	var data []byte
	if err := rows.Scan(&h.Document, &data); err != nil {
		return nil, err
	}
	return h, json.Unmarshal(data, &h.Enrolment)
}

// PendingSuccessor returns the heir that a name waits for, or nil.
func PendingSuccessor(q store.Q, key team.Key) (*Successor, error) {
	return store.First(q, scanHeir, "SELECT document, data FROM heirs WHERE scope = ? AND name = ?", key.Scope, key.Name)
}

// CancelSuccessor stops waiting for a name's heir.
func CancelSuccessor(q store.Q, key team.Key) error {
	_, err := q.Exec("DELETE FROM heirs WHERE scope = ? AND name = ?", key.Scope, key.Name)
	return err
}

// RecordSuccession records that a session goes on from a document, unless it already does from one.
func RecordSuccession(q store.Q, session, clientName, document string) error {
	_, err := q.Exec("INSERT OR IGNORE INTO successors (session, document, client, given) VALUES (?, ?, ?, 0)", session, document, clientName)
	return err
}

// inherit gives the name, and with it the mail, to the heir whose first hook this is. It returns nil for any other session.
func (o *Service) inherit(e client.Event, from Origin, line []proc.Info) (*team.Agent, error) {
	// A store that no command has migrated yet has no such table, and so no heir.
	heirs, _ := store.All(o.DB, scanHeir, "SELECT document, data FROM heirs")
	for _, h := range heirs {
		if h.Client == from.Client.Traits().Name && slices.ContainsFunc(line, func(p proc.Info) bool { return p.ID == h.Process }) {
			return o.PromoteSuccessor(h, e.Session)
		}
	}
	return nil, nil
}

// PromoteSuccessor moves a name to its heir, unless it no longer waits for this one. A client without hooks has no session.
func (o *Service) PromoteSuccessor(h *Successor, session string) (a *team.Agent, err error) {
	err = o.DB.Write(func(tx store.Q) error {
		if still, err := PendingSuccessor(tx, h.Key); still == nil || still.Process != h.Process {
			return err
		}
		h.Session.ID, h.Session.Transcript = session, ""
		if a, err = o.handDown(tx, h.Enrolment); err != nil {
			return err
		}
		return cmp.Or(CancelSuccessor(tx, h.Key), RecordSuccession(tx, cmp.Or(session, h.Document), h.Client, h.Document))
	})
	return a, err
}

// notePredecessor remembers the pane that the agent's session is left in, so that remove can close it.
func notePredecessor(a *team.Agent) {
	const most = 20
	if a.Pane.ID == "" {
		return
	}
	all := a.Predecessors[max(0, len(a.Predecessors)-most+1):]
	a.Predecessors = slices.Concat(all, []team.Predecessor{{Client: a.Client, Process: a.Process, Pane: a.Pane, Limited: a.State == team.Limited}})
}

// handDown is Enrol for a name that is never without a session, so nobody is told that its agent has exited.
func (o *Service) handDown(tx store.Q, e Enrolment) (*team.Agent, error) {
	old, err := team.Get(tx, e.Scope, e.Name)
	if err != nil {
		return nil, err
	}
	if old != nil {
		if err := cmp.Or(catchUp(tx, old), takeBack(tx, old)); err != nil {
			return nil, err
		}
		if _, err := Box(old).MoveAll(tx, mail.Delivered, mail.Queued); err != nil {
			return nil, err
		}
		notePredecessor(old)
		// Clear the state first, or Enrol would tell the waiting senders that this agent has exited.
		old.CutOff = false
		old.State, old.Session, old.Turn, old.Limit, old.ToldHalt = "", client.Session{}, team.Turn{}, team.Limit{}, ""
		if err := team.Save(tx, old); err != nil {
			return nil, err
		}
	}
	return o.Enrol(tx, e)
}
