package lane

import (
	"context"
	"path/filepath"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// mergeInto merges a commit into a clean lane that stands on l.Head, and has its submodules follow. If that fails, it aborts
// the merge and returns the files that conflict.
func (r *Repo) mergeInto(ctx context.Context, l Lane, commit, mode, message string) (conflicts []string, err error) {
	dir := l.Dir
	w, _ := git.Find(dir)
	if err := files.Write(filepath.Join(w.GitDir, followFile), []byte(l.Head), 0o644); err != nil {
		return nil, diskError(err, "cannot merge in %s", dir)
	}
	defer r.followPendingSubmodules(context.WithoutCancel(ctx), w)
	if conflicts, err := r.beginMerge(ctx, dir, commit, mode, message); err != nil {
		return conflicts, err
	}
	if !files.Exists(filepath.Join(w.GitDir, "MERGE_HEAD")) {
		return nil, nil // It was a fast-forward.
	}
	var hooks git.Hooks
	if !r.restricted {
		if hooks, err = r.git(dir).Hooks(ctx); err != nil {
			r.abortMerge(ctx, dir)
			return nil, err
		}
	}
	if err := r.commitMerge(ctx, w, hooks, "pre-merge-commit"); err != nil {
		r.abortMerge(ctx, dir)
		return nil, err
	}
	_ = hooks.Run(ctx, r.git(dir).Repo, "post-merge", "0") // As with git, this hook cannot fail the merge.
	return nil, nil
}

// beginMerge writes a merge's files and commits nothing, unless it is a fast-forward. Ctrl-C does not stop it half way.
func (r *Repo) beginMerge(ctx context.Context, dir, commit, mode, message string) (conflicts []string, err error) {
	ctx = context.WithoutCancel(ctx)
	err = r.writeMerge(ctx, dir, commit, mode, message)
	if err == nil || mode == "--ff-only" {
		return nil, err
	}
	conflicts, _ = r.git(dir).Conflicts(ctx) // If they cannot be listed, err still tells the cause.
	r.abortMerge(ctx, dir)
	return conflicts, err
}

// writeMerge is git's part of beginMerge. It leaves a merge that conflicts as it is.
func (r *Repo) writeMerge(ctx context.Context, dir, commit, mode, message string) error {
	// A resolution that rerere replayed would hide the conflict, although nobody has looked at it here.
	g := r.git(dir).withSettings("rerere.enabled=false")
	g.Shielded = true
	return r.runLocked(context.WithoutCancel(ctx), mergingLock, g, "merge", mode, "--quiet", "--no-commit", "--no-edit",
		"--no-autostash", "--no-overwrite-ignore", "--no-squash", "-m", message, commit)
}

func (r *Repo) abortMerge(ctx context.Context, dir string) {
	g := r.git(dir)
	g.Shielded = true
	_ = r.runLocked(context.WithoutCancel(ctx), mergingLock, g, "merge", "--abort") // It fails if the merge never began.
}

// commitMerge runs the named hooks and those for the message, and commits the merge that was begun. Unlike beginMerge it has
// the terminal, where a hook or a signing key may ask something. It runs no post-commit hook, as `git merge` does not.
func (r *Repo) commitMerge(ctx context.Context, w git.Worktree, hooks git.Hooks, checks ...string) error {
	g, message := r.git(w.Root), filepath.Join(w.GitDir, "MERGE_MSG")
	for _, name := range checks {
		if err := runCheck(ctx, hooks, g, name); err != nil {
			return err
		}
	}
	if err := runCheck(ctx, hooks, g, "prepare-commit-msg", message, "merge"); err != nil {
		return err
	}
	if err := runCheck(ctx, hooks, g, "commit-msg", message); err != nil {
		return err
	}
	return r.runLocked(ctx, mergingLock, g.withSettings(noHooks), "commit", "--quiet", "--no-verify", "--no-edit")
}
