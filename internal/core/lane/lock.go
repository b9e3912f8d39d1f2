package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/watch"
)

// lockName names one of the lock files in the repository's git directory.
type lockName string

const (
	// lanesLock is held while a worktree is added or removed.
	lanesLock lockName = "lanes"
	// mergeLock is held for the whole of a merge or a sync.
	mergeLock lockName = "merge"
	// addingLock is held by a git process that writes a new worktree's files.
	addingLock lockName = "adding"
	// mergingLock is held by a git process that writes a merge's files.
	mergingLock lockName = "merging"
)

func (r *Repo) lockFile(name lockName) string {
	return filepath.Join(r.commonDir, "handoff-"+string(name)+".lock")
}

// lock waits for a lock. Closing the file releases it.
func (r *Repo) lock(name lockName) (*os.File, error) {
	lock, err := files.Lock(r.lockFile(name))
	if err != nil {
		return nil, fault.Refuse("cannot write to the git directory: %w", err).
			WithHint("run the command outside the sandbox, as the repository's owner")
	}
	return lock, nil
}

// runLocked runs git with a locked file as its input. The lock then lasts as long as git does, even if handoff is killed,
// so the next run does not repair what git is still writing.
func (r *Repo) runLocked(ctx context.Context, name lockName, g gitRunner, args ...string) error {
	lock, err := r.lock(name)
	if err != nil {
		return err
	}
	defer lock.Close()
	return g.withSettings("submodule.recurse=false").pipe(ctx, lock, nil, args...)
}

// awaitGit waits for a git that a killed command has left running under this lock.
func (r *Repo) awaitGit(name lockName) error {
	lock, err := r.lock(name)
	if err != nil {
		return err
	}
	return lock.Close()
}

// lockForMerge returns the merge lock, once it has repaired all that a killed merge or sync has left.
func (r *Repo) lockForMerge(ctx context.Context, out io.Writer) (*os.File, error) {
	lock, err := r.awaitMergeLock(ctx, out)
	if err != nil {
		return nil, err
	}
	if err := r.recoverAll(ctx); err != nil {
		_ = lock.Close()
		return nil, err
	}
	return lock, nil
}

// awaitMergeLock waits for the merge or sync that is under way. It tells out, which may be nil, what it waits for.
func (r *Repo) awaitMergeLock(ctx context.Context, out io.Writer) (*os.File, error) {
	out = cmp.Or(out, r.WaitOutput, io.Discard)
	var lastTold time.Time
	for first := true; ; first = false {
		lock, err := files.TryLock(r.lockFile(mergeLock))
		if err == nil {
			return lock, nil
		}
		if !errors.Is(err, files.ErrLocked) {
			return r.lock(mergeLock) // Its refusal names the cause.
		}
		if first {
			fmt.Fprintln(out, "Waiting for another merge or sync to end.")
		}
		for _, c := range commandsIn(runningDir(r.Home)) {
			isAhead := !c.ended && c.ForMerge && c.Repository == Repository(r.Root)
			if isAhead && c.Began.After(lastTold) {
				lastTold = c.Began
				fmt.Fprintf(out, "Ahead of this one, %s. To end it now: %s\n", c.Describe(time.Now()), c.EndNow())
			}
		}
		if err := watch.Pause(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}
