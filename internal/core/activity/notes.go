// Package activity follows what a session works on: its issue, the worktree that it last touched, and its context use.
package activity

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

// ContextUse is how full an agent's context is.
type ContextUse struct {
	Session string `json:"session"`
	Percent *int   `json:"percent"` // nil before the first reply
	Model   string `json:"model"`
	Stated  bool   `json:"stated"` // the client's own figure, which an estimate from the transcript does not replace
}

// useSize is fixed so that one write replaces the whole note: the status line is often killed, and must leave no temporary file.
const useSize = 512

func useFile(h home.Home, scope, agent string) string {
	return filepath.Join(h.AgentFiles(scope, agent), "context")
}

// ContextUseOf returns what was last noted for the agent, if that was in this session.
func ContextUseOf(h home.Home, scope, agent, session string) (u ContextUse) {
	data, _ := os.ReadFile(useFile(h, scope, agent))
	if json.Unmarshal(data, &u) != nil || u.Session != session {
		return ContextUse{}
	}
	return u
}

// SaveContextUse stores u, and wakes those who show it, if it is news.
func SaveContextUse(h home.Home, scope, agent string, u ContextUse) error {
	data, err := json.Marshal(u)
	if err != nil || len(data) > useSize {
		return err
	}
	data = append(data, bytes.Repeat([]byte{' '}, useSize-len(data))...)
	path := useFile(h, scope, agent)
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

// IsSafeFileName reports whether a session's id, which comes from outside, is safe as the name of a file.
func IsSafeFileName(session string) bool {
	return filepath.IsLocal(session) && !strings.ContainsAny(session, `/\`) && session != "."
}

// touch is a session's visit from its own worktree to another.
type touch struct{ From, To string }

func touchOf(h home.Home, session string) (t touch) {
	if IsSafeFileName(session) {
		data, _ := os.ReadFile(h.Path("touched", session))
		_ = json.Unmarshal(data, &t) // no note, no visit
	}
	return t
}

// Touched returns the root of the worktree that a session last touched, or "" if that was its own.
func Touched(h home.Home, session string) string { return touchOf(h, session).To }

// SaveTouch records that a session in the worktree at from has touched the one at to.
func SaveTouch(h home.Home, session, from, to string) error {
	if from == to {
		return ForgetTouch(h, session)
	}
	if !IsSafeFileName(session) || touchOf(h, session) == (touch{from, to}) {
		return nil
	}
	data, err := json.Marshal(touch{from, to})
	if err = errors.Join(err, os.MkdirAll(h.Path("touched"), 0o700)); err != nil {
		return err
	}
	defer h.Announce()
	return files.Write(h.Path("touched", session), data, 0o600)
}

// ForgetTouch drops a session's visit to another worktree.
func ForgetTouch(h home.Home, session string) error {
	if !IsSafeFileName(session) {
		return nil
	}
	err := os.Remove(h.Path("touched", session))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	h.Announce()
	return err
}

// ForgetTouchesFrom does so for every session in the worktree at root.
func ForgetTouchesFrom(h home.Home, root string) (err error) {
	entries, _ := os.ReadDir(h.Path("touched")) // the folder comes with the first visit
	for _, entry := range entries {
		if touchOf(h, entry.Name()).From == root {
			err = errors.Join(err, ForgetTouch(h, entry.Name()))
		}
	}
	return err
}
