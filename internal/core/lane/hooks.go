package lane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// commitHooks are the hooks that can refuse a merge's commit.
var commitHooks = []string{"pre-merge-commit", "pre-commit", "prepare-commit-msg", "commit-msg"}

// hookError is a hook that refused.
type hookError struct {
	name   string
	exit   int
	output string
}

func (e *hookError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the %s hook exited %d:\n%s", e.name, e.exit, e.tail()), ":\n")
}

func (e *hookError) tail() string {
	return strings.ToValidUTF8(e.output[max(0, len(e.output)-tailBytes):], "")
}

// mainHooks returns the hooks of the main worktree. Git is asked only once where they lie.
func (r *Repo) mainHooks(ctx context.Context) (git.Hooks, error) {
	if known := r.hooks.Load(); known != nil {
		return *known, nil
	}
	hooks, err := r.git(r.Root).Hooks(ctx)
	if err == nil {
		r.hooks.Store(&hooks)
	}
	return hooks, err
}

// runCheck runs a hook that may refuse. Its refusal wraps a hookError.
func runCheck(ctx context.Context, hooks git.Hooks, g gitRunner, name string, args ...string) error {
	err := hooks.Run(ctx, g.Repo, name, args...)
	if failed, ok := errors.AsType[*git.Error](err); ok {
		return fault.Refuse("%w", &hookError{name, failed.Exit, failed.Stderr}).WithHint("mend what it names, and run the command again")
	}
	return err
}

// ignoredHooks lists the main worktree's hooks if they lie in a folder of it that git ignores, as husky's do.
// A worktree without a copy would run no hook at all.
func (r *Repo) ignoredHooks(ctx context.Context) ([]string, error) {
	hooks, err := r.mainHooks(ctx)
	if err != nil {
		return nil, err
	}
	inWorktree := hooks.Relative && files.Exists(hooks.Dir) && files.Within(r.Root, hooks.Dir)
	if !inWorktree {
		return nil, nil
	}
	return r.git(r.Root).paths(ctx, "--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", hooks.Dir)
}

// rerunPostCheckout runs the hook as for a new worktree, after it has failed before the set-up.
func (r *Repo) rerunPostCheckout(ctx context.Context, dir string) error {
	hooks, err := r.mainHooks(ctx)
	if err != nil {
		return err
	}
	head, err := r.git(dir).run(ctx, "rev-parse", "HEAD")
	if err != nil {
		return err
	}
	return runCheck(ctx, hooks, r.git(dir), "post-checkout", strings.Repeat("0", len(head)), head, "1")
}

// uncheckedDir has an empty file for each commit that was made without hooks and has not landed yet.
func (r *Repo) uncheckedDir() string { return filepath.Join(r.commonDir, "handoff-unchecked") }

func (r *Repo) noteUnchecked(commit string) error {
	if err := os.MkdirAll(r.uncheckedDir(), 0o755); err != nil {
		return err
	}
	return files.Write(filepath.Join(r.uncheckedDir(), commit), nil, 0o644)
}

// uncheckedCommits returns the commits without hooks that head has and base lacks, the oldest first.
func (r *Repo) uncheckedCommits(ctx context.Context, base, head string) ([]string, error) {
	if !files.Exists(r.uncheckedDir()) {
		return nil, nil
	}
	out, err := r.git(r.Root).run(ctx, "rev-list", "--reverse", base+".."+head, "--")
	if err != nil {
		return nil, err
	}
	wasChecked := func(commit string) bool { return !files.Exists(filepath.Join(r.uncheckedDir(), commit)) }
	return slices.DeleteFunc(strings.Fields(out), wasChecked), nil
}

// forgetUnchecked drops the notes of commits that have landed. A note that cannot be removed is never read again.
func (r *Repo) forgetUnchecked(ctx context.Context, base, head string) {
	commits, _ := r.uncheckedCommits(ctx, base, head)
	for _, commit := range commits {
		_ = os.Remove(filepath.Join(r.uncheckedDir(), commit))
	}
}

// checkCommit shows the hooks a commit as they would have seen it when it was made, in a worktree that is no longer needed.
// The merge as a whole does not show a secret that one commit added and the next removed, yet both land.
func (r *Repo) checkCommit(ctx context.Context, w git.Worktree, hooks git.Hooks, commit string) error {
	g := r.git(w.Root)
	if _, err := g.run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit); err != nil {
		return err
	}
	if _, err := g.run(ctx, "update-ref", "--no-deref", "HEAD", commit+"^"); err != nil {
		return err
	}
	// Left staged, the commit's files would pass for work when the worktree is removed.
	defer func() { _, _ = g.run(context.WithoutCancel(ctx), "update-ref", "--no-deref", "HEAD", commit) }()
	message, err := g.run(ctx, "log", "-1", "--no-show-signature", "--format=%B", commit, "--")
	if err != nil {
		return err
	}
	messageFile := filepath.Join(w.GitDir, "COMMIT_EDITMSG")
	if err := os.WriteFile(messageFile, []byte(message), 0o644); err != nil {
		return diskError(err, "cannot check the commit %s", ShortCommit(commit))
	}
	if err := runCheck(ctx, hooks, g, "pre-commit"); err != nil {
		return err
	}
	return runCheck(ctx, hooks, g, "commit-msg", messageFile)
}
