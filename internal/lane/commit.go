package lane

import (
	"context"
	"path/filepath"
	"slices"

	"handoff/internal/fault"
	"handoff/internal/files"
)

// Commit commits the lane's work and decisions, or with paths only what lies under those, and returns the commit and its files.
func (s *Set) Commit(ctx context.Context, l Lane, message string, paths []string) (string, []string, error) {
	changes, err := s.Changes(ctx, l)
	if err != nil {
		return "", nil, err
	}
	picked := slices.DeleteFunc(slices.Concat(changes.Work, changes.Decisions), func(file string) bool {
		return len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool { return files.Within(path, filepath.Join(l.Dir, file)) })
	})
	if len(picked) == 0 && l.operation() != "merge" {
		return "", nil, fault.Refuse("there is nothing to commit in the lane %s", l.Name).Try("see what has changed with `git status`")
	}
	commit, err := s.commit(ctx, l, message, picked)
	return commit, picked, err
}

func (s *Set) commit(ctx context.Context, l Lane, message string, paths []string) (string, error) {
	ctx, in := context.WithoutCancel(ctx), s.git(l.Dir)
	err := in.feed(ctx, paths, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	if err == nil && l.operation() == "merge" { // which git commits only as a whole
		_, err = in.run(ctx, "commit", "--quiet", "-m", message)
	} else if err == nil {
		err = in.feed(ctx, paths, "--literal-pathspecs", "commit", "--quiet", "-m", message, "--pathspec-from-file=-", "--pathspec-file-nul")
	}
	if err != nil {
		return "", refusal(err, "git cannot commit in the lane %s", l.Name)
	}
	return in.run(ctx, "rev-parse", "HEAD")
}
