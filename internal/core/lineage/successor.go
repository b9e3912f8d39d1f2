package lineage

import (
	"database/sql"
	"fmt"

	"handoff/internal/storage/store"
)

// Successor is a session that went on from a document.
type Successor struct {
	Session, Client string
	Document        string // It is the document's id.
}

// AddSuccessor records that a session goes on from a document. A session has one origin, so a second call changes nothing.
func AddSuccessor(q store.Q, s Successor) error {
	_, err := q.Exec("INSERT OR IGNORE INTO successors (session, document, client, given) VALUES (?, ?, ?, 0)",
		s.Session, s.Document, s.Client)
	return err
}

// RemoveSuccessor forgets where a session went on from.
func RemoveSuccessor(q store.Q, session string) error {
	_, err := q.Exec("DELETE FROM successors WHERE session = ?", session)
	return err
}

// Successors returns all successors, in the order in which they were recorded.
func Successors(q store.Q) ([]Successor, error) {
	scan := func(rows *sql.Rows) (Successor, error) {
		var s Successor
		err := rows.Scan(&s.Session, &s.Document, &s.Client)
		return s, err
	}
	return store.All(q, scan, "SELECT session, document, client FROM successors ORDER BY rowid")
}

// MarkGiven records that a successor is given its document, and reports whether this is the first time.
func MarkGiven(q store.Q, session string) (bool, error) {
	result, err := q.Exec("UPDATE successors SET given = 1 WHERE session = ? AND NOT given", session)
	if err != nil {
		return false, err
	}
	changed, err := result.RowsAffected()
	return changed > 0, err
}

// WasSucceeded reports whether another session has gone on from a document of this one, and this one has not since
// taken work over itself. The links of an imported chain do not count, since nobody saw those sessions being replaced.
func WasSucceeded(q store.Q, session string) (bool, error) {
	found, err := store.First(q, store.Column[bool], `SELECT 1 FROM documents JOIN successors ON document = id
		WHERE author = ?1 AND session != ?1 AND data ->> 'path' != ''
		AND successors.rowid > coalesce((SELECT rowid FROM successors WHERE session = ?1), 0)`, session)
	if err != nil {
		return false, fmt.Errorf("look for a successor of session %s: %w", session, err)
	}
	return found, nil
}
