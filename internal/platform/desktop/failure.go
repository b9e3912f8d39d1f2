package desktop

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"handoff/internal/platform/files"
)

// Failure is why the last notification did not get through a command or URL of the user's.
type Failure struct {
	At     time.Time `json:"at"`
	Reason string    `json:"reason"`
}

// failureFile is named by a digest, since the command or URL may be a secret. A corrected one thus starts with no failure.
func failureFile(dir, notifier string) string {
	return filepath.Join(dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(notifier))))
}

// NoteFailure keeps a notifier's failure in dir, for `doctor`.
func NoteFailure(dir, notifier string, failure Failure) error {
	data, err := json.Marshal(failure)
	if err != nil {
		return fmt.Errorf("note a notifier's failure: %w", err)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("note a notifier's failure: %w", err)
	}
	return files.Write(failureFile(dir, notifier), data, 0o600)
}

// NoteSuccess forgets a notifier's failure.
func NoteSuccess(dir, notifier string) error {
	if err := os.Remove(failureFile(dir, notifier)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("forget a notifier's failure: %w", err)
	}
	return nil
}

// LastFailure reports false unless the notifier failed when it was last used.
func LastFailure(dir, notifier string) (Failure, bool) {
	var failure Failure
	data, err := os.ReadFile(failureFile(dir, notifier))
	if err != nil || json.Unmarshal(data, &failure) != nil {
		return Failure{}, false
	}
	return failure, true
}
