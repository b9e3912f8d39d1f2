package lane

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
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

// inScratch does some work in a temporary worktree at a commit. The caller holds the merge lock.
// Nobody else is given that worktree, so all that the work made there is deleted.
// After a failure, or if somebody has come there all the same, it goes to the trash.
func (r *Repo) inScratch(ctx context.Context, name, commit string, work func(scratch) error) (err error) {
	var w scratch
	defer func() {
		policy := deleteCopies
		if err == nil && len(runningIn(ctx, w.Root, nil)) == 0 {
			policy = deleteEverything
		}
		if err := r.removeScratch(context.WithoutCancel(ctx), policy); err != nil {
			r.Notices = append(r.Notices, "the merge's worktree is left for the next merge to remove: "+err.Error())
		}
	}()
	if w, err = r.makeScratch(ctx, name, commit); err != nil {
		return err
	}
	if err = work(w); err != nil && ctx.Err() == nil && r.git(w.Root).hasStaged(ctx) {
		// What is staged came from commits, and need not go to the trash. Git leaves files that were edited since.
		_, _ = r.git(w.Root).withoutHooks().run(ctx, "reset", "--quiet", "--merge")
	}
	return err
}

// makeScratch checks a commit out beside the main worktree, where a build finds the same neighbours as in a lane.
// The caller holds the merge lock, and calls removeScratch whatever the result.
func (r *Repo) makeScratch(ctx context.Context, laneName, commit string) (scratch, error) {
	parent := filepath.Dir(r.Root)
	if !proc.CanWrite(parent) {
		parent = files.Real(cmp.Or(r.Env.Get("TMPDIR"), "/tmp"))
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
	return scratch{Worktree: w, name: r.scratchName(laneName), hookDue: hookErr != nil}, nil
}

func (r *Repo) scratchName(laneName string) string {
	for name := scratchNamePrefix + laneName; ; name += "_" {
		if _, taken := r.named(name); !taken {
			return name
		}
	}
}

// setUpScratch gives the worktree what a lane has. The notes name what it left out. A set-up command that fails is no error.
func (r *Repo) setUpScratch(ctx context.Context, w scratch, out io.Writer) (notes []string, o Outcome, err error) {
	if err := r.Settings.MayRun(r.Home, "lane_setup"); err != nil {
		return nil, o, err
	}
	if err := r.expectTeardown(w); err != nil {
		return nil, o, err
	}
	if err := r.fillSubmodules(ctx, w.Root, r.checkouts()); err != nil {
		return nil, o, err
	}
	toCopy, err := r.filesToCopy(ctx)
	if err != nil {
		return nil, o, err
	}
	if notes, err = r.copyIgnored(w.Root, toCopy); err != nil {
		return nil, o, err
	}
	if r.Settings.LaneSetup == "" && !w.hookDue {
		return notes, o, nil
	}
	g := r.git(w.Root)
	merged, err := g.run(ctx, "write-tree")
	if err != nil {
		return notes, o, err
	}
	if o, err = r.runSetup(ctx, w.Root, r.commandEnv(w.name), out); err != nil || o.Exit != 0 {
		return notes, o, err
	}
	if w.hookDue {
		if err := r.rerunPostCheckout(ctx, w.Root); err != nil {
			return notes, o, err
		}
	}
	// Whatever the set-up has staged is no part of the merge.
	_, err = g.run(ctx, "read-tree", "--reset", "--no-recurse-submodules", merged)
	return notes, o, err
}

// discardScratch removes the worktree of this merge, or of one that was killed. The caller holds the merge lock.
func (r *Repo) discardScratch(ctx context.Context) error { return r.removeScratch(ctx, deleteCopies) }

func (r *Repo) removeScratch(ctx context.Context, policy deletePolicy) error {
	note, err := os.ReadFile(r.scratchNote())
	if err != nil {
		return nil // There is no such worktree.
	}
	if w, whole := r.checkedOut(string(note)); whole && isScratch(w.Root) {
		r.tearDownScratch(ctx, w)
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
		if err := r.discardWithNotice(ctx, Lane{Name: "merge", Dir: dir}, policy, "The merge's worktree was removed"); err != nil {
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
