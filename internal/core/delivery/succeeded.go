package delivery

import (
	"errors"
	"fmt"

	"handoff/internal/storage/store"
)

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

// IsDialog reports whether AtRest refused because of an open dialog, such as the one that a usage limit leaves in a succeeded session.
func IsDialog(err error) bool { return errors.Is(err, errDialog) }
