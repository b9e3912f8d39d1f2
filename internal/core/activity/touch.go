package activity

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

// touchDir is the folder that has a file for each session that last touched a worktree other than its own.
const touchDir = "touched"

// touch holds the roots of a session's own worktree and of the one that it touched.
type touch struct{ From, To string }

// IsSafeFileName reports whether a session's id, which comes from outside, is safe as the name of a file.
func IsSafeFileName(session string) bool {
	return filepath.IsLocal(session) && !strings.ContainsAny(session, `/\`) && session != "."
}

func touchOf(h home.Home, session string) touch {
	var t touch
	if IsSafeFileName(session) {
		// Without a readable file, the session has touched nothing.
		data, _ := os.ReadFile(h.Path(touchDir, session))
		_ = json.Unmarshal(data, &t)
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
	t := touch{From: from, To: to}
	if !IsSafeFileName(session) || touchOf(h, session) == t {
		return nil
	}
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(h.Path(touchDir), 0o700); err != nil {
		return err
	}
	defer h.Announce()
	return files.Write(h.Path(touchDir, session), data, 0o600)
}

// ForgetTouch drops the record that a session has touched another worktree.
func ForgetTouch(h home.Home, session string) error {
	if !IsSafeFileName(session) {
		return nil
	}
	err := os.Remove(h.Path(touchDir, session))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	h.Announce()
	return err
}

// ForgetTouchesFrom drops the record of every session whose own worktree is at root.
func ForgetTouchesFrom(h home.Home, root string) error {
	entries, _ := os.ReadDir(h.Path(touchDir)) // The folder exists only after the first touch.
	var failures []error
	for _, entry := range entries {
		if touchOf(h, entry.Name()).From == root {
			failures = append(failures, ForgetTouch(h, entry.Name()))
		}
	}
	return errors.Join(failures...)
}
