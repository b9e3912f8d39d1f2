// Package activity follows what a session works on: its issue, the worktree that it last touched, and its context use.
// It keeps these in small files, so that hooks and the status line need no store for them.
package activity

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"handoff/internal/storage/home"
)

// ContextUse is how full an agent's context is.
type ContextUse struct {
	Session string `json:"session"`
	Percent *int   `json:"percent"` // It is nil before the first reply.
	Model   string `json:"model"`
	Stated  bool   `json:"stated"` // The client gave the figure, so an estimate from the transcript must not replace it.
}

// contextFileSize is fixed so that one write replaces the whole file. The status line is often killed, and must leave no temporary file.
const contextFileSize = 512

func contextFile(h home.Home, scope, agent string) string {
	return filepath.Join(h.AgentFiles(scope, agent), "context")
}

// ContextUseOf returns what was last saved for the agent, if that was in this session.
func ContextUseOf(h home.Home, scope, agent, session string) ContextUse {
	var use ContextUse
	data, _ := os.ReadFile(contextFile(h, scope, agent))
	if json.Unmarshal(data, &use) != nil || use.Session != session {
		return ContextUse{}
	}
	return use
}

// SaveContextUse stores the figure if it has changed, and wakes the processes that show it.
func SaveContextUse(h home.Home, scope, agent string, use ContextUse) error {
	data, err := json.Marshal(use)
	if err != nil {
		return err
	}
	if len(data) > contextFileSize {
		return nil // Only a session id of absurd length makes it so large.
	}
	data = append(data, bytes.Repeat([]byte{' '}, contextFileSize-len(data))...)
	path := contextFile(h, scope, agent)
	if old, _ := os.ReadFile(path); bytes.Equal(old, data) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer h.Announce()
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}
