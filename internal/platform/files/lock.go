package files

import (
	"errors"
	"os"
	"time"
)

// ErrLocked is TryLock's answer when another process holds the lock.
var ErrLocked = errors.New("locked by another process")

// Lock waits for an exclusive lock on path. Closing the file, or dying, releases it.
func Lock(path string) (*os.File, error) { return openLocked(path, exclusive|blocking) }

// TryLock is Lock without the wait.
func TryLock(path string) (*os.File, error) { return openLocked(path, exclusive) }

// Locked reports whether another process holds a lock on path.
func Locked(path string) bool {
	f, err := TryLock(path)
	if err == nil {
		_ = f.Close()
	}
	return errors.Is(err, ErrLocked)
}

// Share takes a lock that others may share, and waits no longer than timeout for an exclusive one to end.
func Share(path string, timeout time.Duration) (*os.File, error) {
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if f, err := openLocked(path, 0); !errors.Is(err, ErrLocked) || time.Since(began) >= timeout {
			return f, err
		}
	}
}

type lockMode int

const (
	exclusive lockMode = 1 << iota
	blocking
)

func openLocked(path string, m lockMode) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lock(f, m); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// Held reports whether the exclusive lock on an open file is held through another handle. Unlike Locked, it creates
// nothing, and two callers never take each other for the holder.
func Held(f *os.File) bool { return errors.Is(lock(f, 0), ErrLocked) }
