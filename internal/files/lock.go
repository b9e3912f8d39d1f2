package files

import (
	"errors"
	"os"
)

// ErrLocked is TryLock's answer when another process holds the lock.
var ErrLocked = errors.New("locked by another process")

// Lock waits for an exclusive lock on path. Closing the file, or dying, releases it.
func Lock(path string) (*os.File, error) { return openLocked(path, true) }

// TryLock is Lock without the wait.
func TryLock(path string) (*os.File, error) { return openLocked(path, false) }

func openLocked(path string, wait bool) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lock(f, wait); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}
