package courier

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"handoff/internal/platform/files"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/config"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/home"
)

// upkeepEvery is how often the courier checks its executable, its store and its log.
const upkeepEvery = 5 * time.Second

var (
	errReplaced     = errors.New("the executable was replaced")
	errStoreRemoved = errors.New("its store was removed")
)

// upkeep rotates the log until this courier should end, and returns the reason for that.
func upkeep(ctx context.Context, h home.Home, executable string) error {
	// A file that is missing now matches no later one.
	firstExecutable, _ := os.Stat(executable)
	firstStore, _ := os.Stat(h.Store())
	var logSize int64
	for watch.Pause(ctx, upkeepEvery) == nil {
		if info, err := os.Stat(h.Store()); err != nil || !os.SameFile(firstStore, info) {
			return errStoreRemoved
		}
		if info, err := os.Stat(executable); err == nil && isReplaced(firstExecutable, info, time.Now()) {
			return errReplaced
		}
		if info, err := os.Stat(daemon.LogFile(h)); err == nil && info.Size() != logSize {
			logSize = info.Size()
			files.Rotate(daemon.LogFile(h), config.LogLimit(h))
		}
	}
	return context.Cause(ctx)
}

// isReplaced reports whether a file has given way to a new one. A file that has just been written may not be whole yet.
func isReplaced(first, current fs.FileInfo, now time.Time) bool {
	if now.Sub(current.ModTime()).Abs() <= time.Second {
		return false
	}
	return !os.SameFile(first, current) || !current.ModTime().Equal(first.ModTime())
}
