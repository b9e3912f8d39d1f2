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

// hooksOff holds for work that no person approved.
func (s *Repo) hooksOff() bool { return slices.Contains(s.gitFlags, "core.hooksPath="+os.DevNull) }

// hookError is a hook that refused.
type hookError struct {
	name   string
	exit   int
	output string
}

func (e *hookError) Error() string {
	output := strings.ToValidUTF8(e.output[max(0, len(e.output)-tailBytes):], "")
	return strings.TrimSuffix(fmt.Sprintf("the %s hook exited %d:\n%s", e.name, e.exit, output), ":\n")
}

func runCheck(ctx context.Context, hooks git.Hooks, in door, name string, args ...string) error {
	err := hooks.Run(ctx, in.Repo, name, args...)
	if failed, ok := errors.AsType[*git.Error](err); ok {
		return fault.Refuse("%w", &hookError{name, failed.Exit, failed.Stderr}).WithHint("mend what it names, and run the command again")
	}
	return err
}

// ignoredHooks lists the main worktree's hooks if they lie in a folder of it that git ignores, as husky's do.
// A worktree without a copy would run no hook at all.
func (s *Repo) ignoredHooks(ctx context.Context) ([]string, error) {
	hooks, err := s.git(s.Root).Hooks(ctx)
	if err != nil {
		return nil, err
	}
	inWorktree := hooks.Relative && files.Exists(hooks.Dir) && files.Within(s.Root, hooks.Dir)
	if !inWorktree {
		return nil, nil
	}
	return s.git(s.Root).paths(ctx, "--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", hooks.Dir)
}

// rerunPostCheckout runs the hook as for a new worktree, after it has failed before the set-up.
func (s *Repo) rerunPostCheckout(ctx context.Context, dir string) error {
	hooks, err := s.git(s.Root).Hooks(ctx)
	if err != nil {
		return err
	}
	head, err := s.git(dir).run(ctx, "rev-parse", "HEAD")
	if err != nil {
		return err
	}
	return runCheck(ctx, hooks, s.git(dir), "post-checkout", strings.Repeat("0", len(head)), head, "1")
}

// uncheckedDir has an empty file for each commit that was made without hooks and has not landed yet.
func (s *Repo) uncheckedDir() string { return filepath.Join(s.common, "handoff-unchecked") }

func (s *Repo) noteUnchecked(commit string) error {
	if err := os.MkdirAll(s.uncheckedDir(), 0o755); err != nil {
		return err
	}
	return files.Write(filepath.Join(s.uncheckedDir(), commit), nil, 0o644)
}

// uncheckedCommits returns those that head has and base lacks, the oldest first.
func (s *Repo) uncheckedCommits(ctx context.Context, base, head string) ([]string, error) {
	if !files.Exists(s.uncheckedDir()) {
		return nil, nil
	}
	out, err := s.git(s.Root).run(ctx, "rev-list", "--reverse", base+".."+head, "--")
	return slices.DeleteFunc(strings.Fields(out), func(commit string) bool { return !files.Exists(filepath.Join(s.uncheckedDir(), commit)) }), err
}

// forgetUnchecked drops the notes of commits that have landed. One that stays is never asked for again.
func (s *Repo) forgetUnchecked(ctx context.Context, base, head string) {
	commits, _ := s.uncheckedCommits(ctx, base, head)
	for _, commit := range commits {
		_ = os.Remove(filepath.Join(s.uncheckedDir(), commit))
	}
}

// checkCommit shows the hooks a commit as they would have seen it when it was made, in a worktree that is no longer needed.
// The merge as a whole does not show a secret that one commit added and the next removed, yet both land.
func (s *Repo) checkCommit(ctx context.Context, w git.Worktree, hooks git.Hooks, commit string) error {
	in := s.git(w.Root)
	if _, err := in.run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit); err != nil {
		return err
	}
	if _, err := in.run(ctx, "update-ref", "--no-deref", "HEAD", commit+"^"); err != nil {
		return err
	}
	// Left staged, the commit's files would pass for work when the worktree is removed.
	defer func() { _, _ = in.run(context.WithoutCancel(ctx), "update-ref", "--no-deref", "HEAD", commit) }()
	message, err := in.run(ctx, "log", "-1", "--no-show-signature", "--format=%B", commit, "--")
	if err != nil {
		return err
	}
	messageFile := filepath.Join(w.GitDir, "COMMIT_EDITMSG")
	if err := os.WriteFile(messageFile, []byte(message), 0o644); err != nil {
		return diskError(err, "cannot check the commit %s", ShortCommit(commit))
	}
	if err := runCheck(ctx, hooks, in, "pre-commit"); err != nil {
		return err
	}
	return runCheck(ctx, hooks, in, "commit-msg", messageFile)
}
