package team

import (
	"encoding/json"
	"fmt"

	"handoff/internal/storage/store"
)

// SetHost stores a host that is online, or with nil agents forgets it.
func SetHost(tx store.Q, name string, agents []RemoteAgent) error {
	if agents == nil {
		_, err := tx.Exec("DELETE FROM hosts WHERE name = ?", name)
		return err
	}
	data, err := json.Marshal(agents)
	if err != nil {
		return fmt.Errorf("encode the agents of host %s: %w", name, err)
	}
	_, err = tx.Exec("REPLACE INTO hosts VALUES (?, ?)", name, string(data))
	return err
}

// ForgetHosts forgets who is online.
func ForgetHosts(tx store.Q) error {
	_, err := tx.Exec("DELETE FROM hosts")
	return err
}
