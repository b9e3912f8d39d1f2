package lane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// gitRunner is git in one directory.
type gitRunner struct {
	git.Repo
	flags []string
}

func (r *Repo) git(dir string) gitRunner { return gitRunner{git.Repo{Dir: dir}, r.gitFlags} }

func (g gitRunner) with(env ...string) gitRunner { return gitRunner{g.With(env...), g.flags} }

func (g gitRunner) run(ctx context.Context, args ...string) (string, error) {
	return g.Run(ctx, slices.Concat(g.flags, args)...)
}

// paths runs a command that prints paths, each ended by NUL.
func (g gitRunner) paths(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.run(ctx, args...)
	return git.Fields(out), err
}

// feedPaths runs a command that reads such paths.
func (g gitRunner) feedPaths(ctx context.Context, paths []string, args ...string) error {
	return g.Pipe(ctx, strings.NewReader(strings.Join(paths, "\x00")+"\x00"), nil, slices.Concat(g.flags, args)...)
}

// gitRefusal turns what git refused into a refusal in git's own words. It passes nil and other errors through.
func gitRefusal(err error, format string, args ...any) error {
	if failed, ok := errors.AsType[*git.Error](err); ok {
		return fault.Refuse("%s: %s", fmt.Sprintf(format, args...), strings.TrimPrefix(strings.TrimPrefix(failed.Stderr, "fatal: "), "error: ")).
			WithHint("mend what git names, and run the command again")
	}
	return err
}

// tempDir makes a folder for git to work in, and returns its real path.
func tempDir(prefix string) (string, error) {
	dir, err := os.MkdirTemp("", prefix)
	if err != nil {
		return "", fault.Refuse("cannot make a temporary folder: %w", err).WithHint("set TMPDIR to one that you may write to")
	}
	return files.Real(dir), nil
}

// areUnrelated holds for two commits that share no history.
func (g gitRunner) areUnrelated(ctx context.Context, a, b string) bool {
	base, err := g.MergeBase(ctx, a, b)
	return base == "" && err == nil
}

// changedSince lists the files that head changed since it left base. A history of its own, such as a website's, changed none.
func (g gitRunner) changedSince(ctx context.Context, base, head string) ([]string, error) {
	changed, err := g.paths(ctx, "diff", "--name-only", "-z", "--no-renames", base+"..."+head, "--")
	if err == nil || !g.areUnrelated(ctx, base, head) {
		return changed, err
	}
	if g.IsShallow() {
		return nil, fault.Refuse("this clone is too shallow to find where %s and %s parted", ShortCommit(base), ShortCommit(head)).
			WithHint("run `git fetch --unshallow`, and then the command again")
	}
	return nil, nil
}
