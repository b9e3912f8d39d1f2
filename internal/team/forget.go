package team

import "handoff/internal/store"

// Forget makes sure that a session does not get its name back.
func Forget(tx store.Q, session string) error {
	_, err := tx.Exec("DELETE FROM sessions WHERE id = ?", session)
	return err
}
