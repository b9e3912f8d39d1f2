package lane

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
)

// scratchMark is in the name of the worktree in which a merge is built. No lane's name can have a dot.
const scratchMark = ".handoff-merge-"

// scratchNamePrefix turns a lane's name into that of its merge's worktree.
const scratchNamePrefix = "merge_"

// isScratch reports whether dir is a merge's worktree, which is no lane. Earlier releases marked the folder around it.
func isScratch(dir string) bool {
	return strings.Contains(filepath.Base(dir), scratchMark) || strings.HasPrefix(filepath.Base(filepath.Dir(dir)), scratchMark[1:])
}

// scratch is the temporary worktree of a merge.
type scratch struct {
	git.Worktree
	// name is what the set-up and the gate know it by, so that they do not take the live lane's port or database.
	name string
	// hookDue says that the post-checkout hook has failed, and gets another try after the set-up.
	hookDue bool
}

// scratchNote names the file that holds the path of the merge's worktree for as long as that may exist.
func (r *Repo) scratchNote() string { return filepath.Join(r.commonDir, "handoff-merge") }

// makeScratch checks a commit out beside the main worktree, where a build finds the same neighbours as in a lane.
// The caller holds the merge lock, and calls discardScratch whatever the result.
func (r *Repo) makeScratch(ctx context.Context, l Lane, commit string) (scratch, error) {
	parent := filepath.Dir(r.Root)
	if !proc.CanWrite(parent) {
		parent = files.Real(os.TempDir())
	}
	dir := filepath.Join(parent, filepath.Base(r.Root)+scratchMark+strings.ToLower(rand.Text()[:6]))
	lock, err := r.lock(lanesLock)
	if err != nil {
		return scratch{}, err
	}
	defer lock.Close()
	if err := files.Write(r.scratchNote(), []byte(dir), 0o644); err != nil {
		return scratch{}, diskError(err, "cannot make a temporary worktree")
	}
	w, hookErr, err := r.addWorktree(ctx, dir, []string{"worktree", "add", "--quiet", "--detach", dir, commit})
	if err != nil {
		return scratch{}, gitRefusal(err, "git cannot make a temporary worktree")
	}
	return scratch{Worktree: w, name: r.scratchName(l), hookDue: hookErr != nil}, nil
}

func (r *Repo) scratchName(l Lane) string {
	for name := scratchNamePrefix + l.Name; ; name += "_" {
		if _, taken := r.named(name); !taken {
			return name
		}
	}
}

// discardScratch removes the worktree of this merge, or of one that was killed. The caller holds the merge lock.
func (r *Repo) discardScratch(ctx context.Context) error {
	note, err := os.ReadFile(r.scratchNote())
	if err != nil {
		return nil // There is no such worktree.
	}
	lock, err := r.lock(lanesLock)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := r.awaitGit(addingLock); err != nil {
		return err
	}
	if dir := string(note); isScratch(dir) {
		r.abortScratchMerge(ctx, dir)
		if err := r.discardWithNotice(ctx, Lane{Name: "merge", Dir: dir}, deleteCopies, "The merge's worktree was removed"); err != nil {
			return err
		}
	}
	return os.Remove(r.scratchNote())
}

// abortScratchMerge keeps the merged files, which are all in the lane's commits, out of the trash.
// Git leaves any that were edited since.
func (r *Repo) abortScratchMerge(ctx context.Context, dir string) {
	if w, whole := r.checkedOut(dir); whole && files.Exists(filepath.Join(w.GitDir, "MERGE_HEAD")) {
		r.abortMerge(ctx, dir)
	}
}
