package lane

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
)

// A git that is killed, as by a reboot, leaves its lock files, and every later git refuses to go on. This file clears them.

// briefLockTime is longer than git's upkeep, which may run in any worktree, holds the lock on a ref.
const briefLockTime = time.Second

// refLock returns the file by which git locks a ref that all worktrees share.
func (r *Repo) refLock(ref string) string {
	return filepath.Join(r.commonDir, filepath.FromSlash(ref)+".lock")
}

// gitLocks returns the files by which git locks the lane's index, its HEAD and its branch.
func (r *Repo) gitLocks(l Lane) []string {
	locks := []string{r.refLock("refs/heads/" + l.Branch)}
	for _, name := range []string{"index", "HEAD", "ORIG_HEAD", "AUTO_MERGE"} {
		locks = append(locks, filepath.Join(l.gitDir, name+".lock"))
	}
	// The main worktree's table is the one that all share, which is left to clearSharedTableLock.
	if !files.Same(l.gitDir, r.commonDir) {
		locks = append(locks, tableLock(l.gitDir))
	}
	return locks
}

// gitMayRunIn reports whether a git works in the folder, or the system cannot tell.
func gitMayRunIn(ctx context.Context, dir string) bool {
	gits, err := gitsIn(ctx, dir)
	return err != nil || len(gits) > 0
}

// gitsIn returns the gits that work in the folder.
func gitsIn(ctx context.Context, dir string) ([]proc.Info, error) {
	running, err := proc.WorkingIn(ctx, dir)
	return slices.DeleteFunc(running, func(p proc.Info) bool { return p.Name != "git" }), err
}

// clearLaneLocks removes the locks that a killed git has left in a lane.
func (r *Repo) clearLaneLocks(ctx context.Context, l Lane) {
	r.clearStaleLocks(ctx, l.Dir, r.gitLocks(l)...)
}

// clearStaleLocks removes those of the locks that do not change for a while, unless a git may still run in dir.
func (r *Repo) clearStaleLocks(ctx context.Context, dir string, locks ...string) {
	r.clearSharedTableLock(ctx)
	found := findLocks(locks...)
	if len(found) == 0 {
		return
	}
	packed := r.packedRefsLocksTakenWith(found)
	if watch.Pause(ctx, briefLockTime) != nil || gitMayRunIn(ctx, dir) {
		return
	}
	if len(packed) > 0 && !gitMayRunIn(ctx, r.Root) {
		removeUnchanged(packed)
	}
	removeUnchanged(found)
}

// packedRefsLocksTakenWith returns the locks on the file of packed refs that are as old as one of the given locks.
// A git that deletes a ref takes both. One of another age belongs to another git, which may run anywhere.
func (r *Repo) packedRefsLocksTakenWith(locks []lockFile) []lockFile {
	packed := findLocks(filepath.Join(r.commonDir, "packed-refs.new"), filepath.Join(r.commonDir, "packed-refs.lock"))
	return slices.DeleteFunc(packed, func(p lockFile) bool {
		return !slices.ContainsFunc(locks, func(l lockFile) bool { return p.made.Sub(l.made).Abs() < briefLockTime })
	})
}

// lockFile is one of git's locks, as it was found.
type lockFile struct {
	path string
	made time.Time
}

// isUnchanged reports whether the lock is still there, and no git has taken it anew.
func (l lockFile) isUnchanged() bool {
	info, err := os.Lstat(l.path)
	return err == nil && info.ModTime().Equal(l.made)
}

// findLocks returns those of the locks that exist.
func findLocks(paths ...string) (found []lockFile) {
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil {
			found = append(found, lockFile{path, info.ModTime()})
		}
	}
	return found
}

// removeUnchanged removes the locks that no git has taken anew since they were found.
func removeUnchanged(locks []lockFile) {
	for _, lock := range locks {
		if lock.isUnchanged() {
			_ = os.Remove(lock.path) // If it stays, the next git fails and the person is told.
		}
	}
}

// clearLandingLock removes the lock that a killed try of this landing has left on the branch.
// The branch may be the person's, so a lock that is older than that try stays.
func (r *Repo) clearLandingLock(ctx context.Context, landing Landing, base Branch) {
	tried, err := os.Stat(r.landingNote(landing.Key))
	if err != nil {
		return
	}
	if _, checkedOut := r.laneOnBranch(base.Name); checkedOut {
		return // The recovery of that worktree clears its locks.
	}
	lock := r.refLock("refs/heads/" + base.Name)
	if info, err := os.Lstat(lock); err == nil && !info.ModTime().Before(tried.ModTime()) {
		r.clearStaleLocks(ctx, r.Root, lock)
	}
}
