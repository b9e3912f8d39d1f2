package lane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// updateFile, in a worktree's git directory, exists while one of handoff's merges changes that worktree.
const updateFile = "handoff-update"

// pendingUpdate is all that is needed to finish or undo such a merge.
type pendingUpdate struct {
	// Head is where the worktree stood, and Commit is what is merged into it.
	Head   string `json:"head"`
	Commit string `json:"commit"`
	// Message tells this merge from one that somebody has begun since.
	Message string `json:"message"`
	// Untouched were uncommitted before the merge, so git did not write them.
	Untouched []string `json:"untouched"`
	// Begun says that git is known to have started on the files.
	Begun bool `json:"begun"`
	// Time is a moment before git started.
	Time time.Time `json:"time"`
}

func (p pendingUpdate) write(l Lane) error {
	if err := writeJSON(files.Write, filepath.Join(l.gitDir, updateFile), p, 0o644); err != nil {
		return fault.Refuse("cannot write to the git directory: %w", err).WithHint("check that the disk has room")
	}
	return nil
}

// isInterrupted reports whether one of handoff's merges is under way in the lane, or was killed there.
func (l Lane) isInterrupted() bool {
	if l.Missing {
		return false
	}
	return files.Exists(filepath.Join(l.gitDir, updateFile)) || files.Exists(filepath.Join(l.gitDir, stashFolder))
}

// recoverAll repairs all that a killed merge or sync has left. The caller holds the merge lock.
func (r *Repo) recoverAll(ctx context.Context) error {
	if err := r.awaitGit(mergingLock); err != nil {
		return err
	}
	r.clearSharedTableLock(ctx)
	if err := r.recoverMerges(ctx); err != nil {
		return err
	}
	for _, l := range r.Lanes {
		if !l.Missing {
			r.followPendingSubmodules(ctx, git.Worktree{Root: l.Dir, GitDir: l.gitDir})
		}
	}
	return r.discardScratch(ctx)
}

// recoverMerges finishes or undoes a killed merge in every worktree.
// A lane that cannot be repaired is named in the Notices, and does not block the others.
func (r *Repo) recoverMerges(ctx context.Context) error {
	if !slices.ContainsFunc(r.Lanes, Lane.isInterrupted) {
		return nil
	}
	if err := r.reload(ctx); err != nil {
		return err
	}
	for _, l := range r.Lanes {
		if !l.isInterrupted() {
			continue
		}
		var p pendingUpdate
		readJSON(filepath.Join(l.gitDir, updateFile), &p) // Without this record, only the stashed files are put back.
		finished, err := r.finishOrUndo(context.WithoutCancel(ctx), l, p)
		if err != nil {
			r.Notices = append(r.Notices, fmt.Sprintf("an interrupted merge in the lane %s cannot be taken back: %v", l.Name, err))
		} else if finished {
			r.finished = append(r.finished, finishedUpdate{lane: l.Name, from: p.Head})
		}
	}
	return nil
}

// finishedUpdate is a merge that went through although its command was killed, so that nobody has been told of it.
type finishedUpdate struct{ lane, from string }

// Recover repairs the lane if a merge was killed in it, so that half a merge is not taken for its work.
func (r *Repo) Recover(ctx context.Context, l Lane) error {
	if !l.isInterrupted() {
		return nil
	}
	lock, err := r.lockForMerge(ctx, nil)
	if err != nil {
		return err
	}
	return lock.Close()
}

// finishOrUndo leaves the worktree with the whole merge or with none of it, and reports which. It may be killed and repeated.
func (r *Repo) finishOrUndo(ctx context.Context, l Lane, p pendingUpdate) (bool, error) {
	var finished bool
	var undoErr error
	if p.Head != "" {
		finished, undoErr = r.finishOrUndoMerge(ctx, l, p)
	}
	if undoErr != nil {
		// The stashed files go back all the same.
		return finished, errors.Join(gitRefusal(undoErr, "git cannot take back the merge in %s", l.Dir), r.unstash(ctx, l, p))
	}
	return finished, r.finishUpdate(ctx, l, p)
}

// finishUpdate puts the stashed files back once git's part is over, and removes the updateFile.
func (r *Repo) finishUpdate(ctx context.Context, l Lane, p pendingUpdate) error {
	if err := r.unstash(ctx, l, p); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(l.gitDir, updateFile))
}

// finishOrUndoMerge is git's part of finishOrUndo.
func (r *Repo) finishOrUndoMerge(ctx context.Context, l Lane, p pendingUpdate) (finished bool, err error) {
	g := r.git(l.Dir).withoutHooks()
	ourMerge := p.isUnderWay(l)
	if l.operation() != "" && !ourMerge {
		return false, nil // Somebody has taken over.
	}
	if locks := r.staleLocks(ctx, l); ourMerge || len(locks) > 0 {
		p.Begun = true
		_ = p.write(l) // On a full disk the undo must go on, since it makes room.
		for _, lock := range locks {
			if err := os.Remove(lock); err != nil {
				return false, fmt.Errorf("remove the lock of a killed git: %w", err)
			}
		}
	}
	head, err := g.Resolve(ctx, "HEAD")
	if err != nil {
		return false, err
	}
	switch head {
	case p.Head:
		if err := r.undoMergedFiles(ctx, l, p); err != nil {
			return false, err
		}
	case p.Commit:
		finished = true
	default:
		shared, _ := g.MergeBase(ctx, head, p.Commit) // The commit may have been pruned since.
		finished = shared == p.Commit
	}
	if ourMerge {
		_, err = g.run(ctx, "merge", "--quit")
	}
	return finished, err
}

// isUnderWay reports whether the lane is in the middle of this very merge. Git's notes on it may have been cut short.
func (p pendingUpdate) isUnderWay(l Lane) bool {
	if p.Message == "" || l.operation() != "merge" {
		return false // A fast-forward leaves no such notes.
	}
	merging, _ := os.ReadFile(filepath.Join(l.gitDir, "MERGE_HEAD"))
	message, _ := os.ReadFile(filepath.Join(l.gitDir, "MERGE_MSG"))
	sameMessage := len(message) == 0 || bytes.Contains(message, []byte(p.Message))
	return sameMessage && strings.HasPrefix(p.Commit, strings.TrimSpace(string(merging)))
}

// wrote reports whether a file was last changed while this merge wrote its files, which git does before it writes MERGE_HEAD.
func (p pendingUpdate) wrote(l Lane, file os.FileInfo) bool {
	noted, err := os.Stat(filepath.Join(l.gitDir, "MERGE_HEAD"))
	return err == nil && file.ModTime().After(p.Time) && !file.ModTime().After(noted.ModTime())
}

// staleLocks returns the lock files that were made since the merge began, unless a git still runs in the worktree.
func (r *Repo) staleLocks(ctx context.Context, l Lane) []string {
	began, err := os.Stat(filepath.Join(l.gitDir, updateFile))
	if err != nil {
		return nil
	}
	locks := slices.DeleteFunc(r.gitLocks(l), func(lock string) bool {
		info, err := os.Lstat(lock)
		return err != nil || info.ModTime().Before(began.ModTime())
	})
	if len(locks) == 0 || gitMayRunIn(ctx, l.Dir) {
		return nil
	}
	return locks
}

// undoMergedFiles undoes what a merge wrote before it stopped. An edit that somebody has made since stays where it is.
// Where both sides changed a file and git's work cannot be told from a person's, a copy goes to the trash.
func (r *Repo) undoMergedFiles(ctx context.Context, l Lane, p pendingUpdate) error {
	g := r.git(l.Dir).withoutHooks()
	plan, err := g.planUndo(ctx, l, p)
	if err != nil {
		return err
	}
	if plan.begun {
		if err := r.setAside(l.Dir, l.Dir, plan.doubtful, "left by an interrupted merge in the lane "+l.Name); err != nil {
			return err
		}
		plan.written = append(plan.written, plan.doubtful...)
	}
	if err := g.reset(ctx, plan.written, plan.indexOnly); err != nil {
		return err
	}
	// A file can come back only once the folder that the merge put in its place is gone.
	stillMissing := slices.DeleteFunc(plan.indexOnly, func(name string) bool { return files.Exists(filepath.Join(l.Dir, name)) })
	return g.reset(ctx, stillMissing, nil)
}

// undoPlan sorts the files that a stopped merge may have written.
type undoPlan struct {
	written   []string // Git wrote or deleted these, so they are reset.
	indexOnly []string // These stay as they are on disk, and only their index entries are reset.
	doubtful  []string // Git or a person may have written these.
	begun     bool     // Git is known to have started on the files. Otherwise the doubtful ones are a person's.
}

func (g gitRunner) planUndo(ctx context.Context, l Lane, p pendingUpdate) (undoPlan, error) {
	names, bothSides, err := g.mergedFiles(ctx, p)
	if err != nil {
		return undoPlan{}, err
	}
	before, err := g.commitVersions(ctx, p.Head)
	if err != nil {
		return undoPlan{}, err
	}
	incoming, err := g.commitVersions(ctx, p.Commit)
	if err != nil {
		return undoPlan{}, err
	}
	index, err := g.indexVersions(ctx)
	if err != nil {
		return undoPlan{}, err
	}
	plan := undoPlan{begun: p.Begun}
	for _, name := range names {
		file := filepath.Join(l.Dir, name)
		info, err := os.Lstat(file)
		switch {
		case err != nil: // The file is gone.
			plan.written = append(plan.written, name)
		case info.IsDir():
			plan.indexOnly = append(plan.indexOnly, name)
		case isStored(file, before[name]) || g.isCheckout(ctx, name, before[name]): // The file is as it was.
			plan.indexOnly = append(plan.indexOnly, name)
		case isStored(file, incoming[name]) || g.isPartOfCheckout(ctx, name, incoming[name]): // It is the incoming version.
			plan.written, plan.begun = append(plan.written, name), true
		case bothSides[name] && p.wrote(l, info) && isStored(file, index[name]): // Git combined the two versions.
			plan.written = append(plan.written, name)
		case bothSides[name]:
			plan.doubtful = append(plan.doubtful, name)
		case len(index[name]) > 0 && incoming.has(name, index[name][0].id): // A person edited it after git had staged it.
			plan.indexOnly = append(plan.indexOnly, name)
		}
	}
	return plan, nil
}

// mergedFiles returns the files that the merge may have written, and which of them it would have had to combine.
func (g gitRunner) mergedFiles(ctx context.Context, p pendingUpdate) (names []string, bothSides map[string]bool, err error) {
	if names, err = g.changedSince(ctx, p.Head, p.Commit); err != nil {
		return nil, nil, err
	}
	own, err := g.changedSince(ctx, p.Commit, p.Head)
	if err != nil {
		return nil, nil, err
	}
	unmerged, err := g.paths(ctx, "diff-index", "--cached", "--name-only", "-z", "--diff-filter=U", "HEAD", "--")
	if err != nil {
		return nil, nil, err
	}
	bothSides, names = setOf(slices.Concat(own, unmerged)), append(names, unmerged...)
	// An incoming edit follows a file that the lane has renamed.
	if p.Begun {
		staged, err := g.stagedFiles(ctx)
		if err != nil {
			return nil, nil, err
		}
		names = append(names, within(staged, bothSides)...)
	}
	return without(sortedUnique(names), setOf(p.Untouched)), bothSides, nil
}
