package lane

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

// updateFile, in a worktree's git directory, exists while a merge of ours changes that worktree.
const updateFile = "handoff-update"

// pendingUpdate is all that is needed to finish or undo such a merge.
type pendingUpdate struct {
	Head      string    `json:"head"`
	Commit    string    `json:"commit"`
	Message   string    `json:"message"`   // tells our merge from one that somebody has begun since
	Untouched []string  `json:"untouched"` // uncommitted before the merge, so git did not write them
	Begun     bool      `json:"begun"`     // git is known to have started on the files
	Time      time.Time `json:"time"`      // a moment before it did
}

func (p pendingUpdate) write(l Lane) error {
	data, err := json.Marshal(p)
	if err == nil {
		err = files.Write(filepath.Join(l.gitDir, updateFile), data, 0o644)
	}
	if err != nil {
		return fault.Refuse("cannot write to the git directory: %w", err).WithHint("check that the disk has room")
	}
	return nil
}

// isInterrupted holds for a lane in which a merge of ours is under way, or was killed.
func (l Lane) isInterrupted() bool {
	if l.Missing {
		return false
	}
	return files.Exists(filepath.Join(l.gitDir, updateFile)) || files.Exists(filepath.Join(l.gitDir, stashFolder))
}

// recoverMerges finishes or undoes, in every worktree, a merge that was killed. The caller holds the merge lock.
// A lane that cannot be mended is named in the Notices, and holds up no other.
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
		data, _ := os.ReadFile(filepath.Join(l.gitDir, updateFile))
		_ = json.Unmarshal(data, &p) // without it, only the held files are put back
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

// Recover mends the lane if a merge was killed in it, so that half a merge is not taken for its work.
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
func (r *Repo) finishOrUndo(ctx context.Context, l Lane, p pendingUpdate) (finished bool, err error) {
	if p.Head != "" {
		finished, err = r.finishOrUndoMerge(ctx, l, p)
	}
	if err = errors.Join(gitRefusal(err, "git cannot take back the merge in %s", l.Dir), r.unstash(ctx, l, p)); err != nil {
		return finished, err
	}
	return finished, os.RemoveAll(filepath.Join(l.gitDir, updateFile))
}

func (r *Repo) finishOrUndoMerge(ctx context.Context, l Lane, p pendingUpdate) (finished bool, err error) {
	g := r.git(l.Dir).withoutHooks()
	ourMerge := p.isUnderWay(l)
	if l.operation() != "" && !ourMerge {
		return false, nil // somebody has taken over
	}
	if locks := r.staleLocks(ctx, l); ourMerge || len(locks) > 0 {
		p.Begun = true
		_ = p.write(l) // on a full disk the undo must go on, since it makes room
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
	if head == p.Head {
		err = r.undoMergedFiles(ctx, l, p)
	} else {
		shared, _ := g.MergeBase(ctx, head, p.Commit) // the commit may have been pruned since
		finished = shared == p.Commit
	}
	if err == nil && ourMerge {
		_, err = g.run(ctx, "merge", "--quit")
	}
	return finished, err
}

// isUnderWay reports whether the lane is in the middle of this very merge. Git's notes on it may have been cut short.
func (p pendingUpdate) isUnderWay(l Lane) bool {
	if p.Message == "" || l.operation() != "merge" {
		return false // a fast-forward leaves no such notes
	}
	merging, _ := os.ReadFile(filepath.Join(l.gitDir, "MERGE_HEAD"))
	message, _ := os.ReadFile(filepath.Join(l.gitDir, "MERGE_MSG"))
	sameMessage := len(message) == 0 || bytes.Contains(message, []byte(p.Message))
	return sameMessage && strings.HasPrefix(p.Commit, strings.TrimSpace(string(merging)))
}

// wrote holds for a file that was last changed while this merge wrote its files, which it does before it notes MERGE_HEAD.
func (p pendingUpdate) wrote(l Lane, file os.FileInfo) bool {
	noted, err := os.Stat(filepath.Join(l.gitDir, "MERGE_HEAD"))
	return err == nil && file.ModTime().After(p.Time) && !file.ModTime().After(noted.ModTime())
}

// staleLocks returns the lock files that were made since our merge began, unless a git still runs in the worktree.
func (r *Repo) staleLocks(ctx context.Context, l Lane) []string {
	began, err := os.Stat(filepath.Join(l.gitDir, updateFile))
	if err != nil {
		return nil
	}
	locks := []string{filepath.Join(r.commonDir, "refs", "heads", l.Branch+".lock")}
	for _, name := range []string{"index", "HEAD", "ORIG_HEAD", "AUTO_MERGE"} {
		locks = append(locks, filepath.Join(l.gitDir, name+".lock"))
	}
	locks = slices.DeleteFunc(locks, func(lock string) bool {
		info, err := os.Lstat(lock)
		return err != nil || info.ModTime().Before(began.ModTime())
	})
	if len(locks) == 0 {
		return nil
	}
	running, err := proc.WorkingIn(ctx, l.Dir)
	if err != nil || slices.ContainsFunc(running, func(p proc.Info) bool { return p.Name == "git" }) {
		return nil
	}
	return locks
}

// undoMergedFiles undoes what a merge wrote before it stopped. An edit that somebody has made since stays where it is.
// Where both sides changed a file and git's work cannot be told from a person's, a copy goes to the trash.
func (r *Repo) undoMergedFiles(ctx context.Context, l Lane, p pendingUpdate) error {
	g := r.git(l.Dir).withoutHooks()
	names, bothSides, err := g.mergedFiles(ctx, p)
	if err != nil {
		return err
	}
	before, err := g.commitVersions(ctx, p.Head)
	if err != nil {
		return err
	}
	incoming, err := g.commitVersions(ctx, p.Commit)
	if err != nil {
		return err
	}
	index, err := g.indexVersions(ctx)
	if err != nil {
		return err
	}
	var written, indexOnly, doubtful []string
	for _, name := range names {
		file := filepath.Join(l.Dir, name)
		info, err := os.Lstat(file)
		switch {
		case err != nil:
			written = append(written, name)
		case info.IsDir():
			indexOnly = append(indexOnly, name)
		case isStored(file, before[name]) || g.isCheckout(ctx, name, before[name]):
			indexOnly = append(indexOnly, name)
		case isStored(file, incoming[name]) || g.isPartOfCheckout(ctx, name, incoming[name]):
			written, p.Begun = append(written, name), true
		case bothSides[name] && p.wrote(l, info) && isStored(file, index[name]):
			written = append(written, name)
		case bothSides[name]:
			doubtful = append(doubtful, name)
		case len(index[name]) > 0 && incoming.has(name, index[name][0].id):
			indexOnly = append(indexOnly, name)
		}
	}
	if p.Begun {
		if err := r.setAside(l.Dir, l.Dir, doubtful, "left by an interrupted merge in the lane "+l.Name); err != nil {
			return err
		}
		written = append(written, doubtful...)
	}
	if err := g.reset(ctx, written, indexOnly); err != nil {
		return err
	}
	// A file can come back only once the folder that the merge put in its place is gone.
	return g.reset(ctx, slices.DeleteFunc(indexOnly, func(name string) bool { return files.Exists(filepath.Join(l.Dir, name)) }), nil)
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
		names = append(names, slices.DeleteFunc(staged, func(name string) bool { return !bothSides[name] })...)
	}
	untouched := setOf(p.Untouched)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return untouched[name] }), bothSides, nil
}

// isPartOfCheckout holds for a file that git has written whole, or up to the end of a disk block, as a kill or a full disk leaves it.
func (g gitRunner) isPartOfCheckout(ctx context.Context, name string, stored []version) bool {
	const block = 512
	file := filepath.Join(g.Dir, name)
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() || len(stored) == 0 {
		return false
	}
	if info.Size()%block != 0 {
		return g.isCheckout(ctx, name, stored)
	}
	start, err := os.ReadFile(file)
	return err == nil && bytes.HasPrefix(g.content(ctx, stored[0].commit, name), start)
}
