package lane

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
)

// tableLock returns the one file by which git locks all the refs of a git directory that keeps them in a reftable.
func tableLock(gitDir string) string { return filepath.Join(gitDir, "reftable", "tables.list.lock") }

// clearSharedTableLock removes the lock that a killed git has left on all branches. Git itself does not name that file.
// Other gits come and go during a run, so only one that runs from the first look to the last may be its holder.
func (r *Repo) clearSharedTableLock(ctx context.Context) {
	found := findLocks(tableLock(r.commonDir))
	if len(found) == 0 {
		return
	}
	gits, err := r.runningGits(ctx)
	if err != nil {
		return // The holder may be any process.
	}
	for began := time.Now(); time.Since(began) < briefLockTime; {
		if watch.Pause(ctx, 20*time.Millisecond) != nil || !found[0].isUnchanged() {
			return
		}
	}
	if !slices.ContainsFunc(gits, proc.Info.Alive) {
		removeUnchanged(found)
	}
}

// runningGits returns the gits that work in any of the repository's worktrees, or in its git directory.
func (r *Repo) runningGits(ctx context.Context) ([]proc.Info, error) {
	// The worktrees are read afresh, since r.Lanes may be older than the lock, and leaves out that of a merge.
	others := git.Worktree{Root: r.Root, CommonDir: r.commonDir}.Siblings()
	var gits []proc.Info
	for _, dir := range append(others, r.Root, r.commonDir) {
		running, err := gitsIn(ctx, dir)
		if err != nil {
			return nil, err
		}
		gits = append(gits, running...)
	}
	return gits, nil
}
