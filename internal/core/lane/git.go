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

// door is git in one directory.
type door struct {
	git.Repo
	flags []string
}

func (s *Repo) git(dir string) door { return door{git.Repo{Dir: dir}, s.gitFlags} }

func (d door) with(env ...string) door { return door{d.With(env...), d.flags} }

func (d door) run(ctx context.Context, args ...string) (string, error) {
	return d.Run(ctx, slices.Concat(d.flags, args)...)
}

// paths runs a command that prints paths, each ended by NUL.
func (d door) paths(ctx context.Context, args ...string) ([]string, error) {
	out, err := d.run(ctx, args...)
	return git.Fields(out), err
}

// feed runs a command that reads such paths.
func (d door) feed(ctx context.Context, paths []string, args ...string) error {
	return d.Pipe(ctx, strings.NewReader(strings.Join(paths, "\x00")+"\x00"), nil, slices.Concat(d.flags, args)...)
}

// refusal turns what git refused into a refusal in git's own words. It passes nil and other errors through.
func refusal(err error, format string, args ...any) error {
	if failed, ok := errors.AsType[*git.Error](err); ok {
		return fault.Refuse("%s: %s", fmt.Sprintf(format, args...), strings.TrimPrefix(strings.TrimPrefix(failed.Stderr, "fatal: "), "error: ")).
			WithHint("mend what git names, and run the command again")
	}
	return err
}

// temporary makes a folder for git to work in, and returns its real path.
func temporary(prefix string) (string, error) {
	dir, err := os.MkdirTemp("", prefix)
	if err != nil {
		return "", fault.Refuse("cannot make a temporary folder: %w", err).WithHint("set TMPDIR to one that you may write to")
	}
	return files.Real(dir), nil
}

// unrelated holds for two commits that share no history.
func (d door) unrelated(ctx context.Context, a, b string) bool {
	base, err := d.MergeBase(ctx, a, b)
	return base == "" && err == nil
}

// changedSince lists the files that head changed since it left base. A history of its own, such as a website's, changed none.
func (d door) changedSince(ctx context.Context, base, head string) ([]string, error) {
	changed, err := d.paths(ctx, "diff", "--name-only", "-z", "--no-renames", base+"..."+head, "--")
	if err == nil || !d.unrelated(ctx, base, head) {
		return changed, err
	}
	if d.IsShallow() {
		return nil, fault.Refuse("this clone is too shallow to find where %s and %s parted", ShortCommit(base), ShortCommit(head)).
			WithHint("run `git fetch --unshallow`, and then the command again")
	}
	return nil, nil
}
