package lane

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// Commit commits the lane's work and decisions, or with paths only what lies under those, and returns the commit and its files.
func (r *Repo) Commit(ctx context.Context, l Lane, message string, paths []string) (string, []string, error) {
	if err := r.checkComplete(l); err != nil {
		return "", nil, err
	}
	if err := r.Recover(ctx, l); err != nil {
		return "", nil, err
	}
	changes, err := r.Changes(ctx, l)
	if err != nil {
		return "", nil, err
	}
	picked := slices.DeleteFunc(slices.Concat(changes.Work, changes.Decisions), func(file string) bool {
		return len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool { return files.Within(path, filepath.Join(l.Dir, file)) })
	})
	if len(picked) == 0 && l.operation() != "merge" {
		return "", nil, fault.Refuse("there is nothing to commit in the lane %s", l.Name).WithHint("see what has changed with `git status`")
	}
	if err := r.checkResolved(ctx, l); err != nil {
		return "", nil, err
	}
	commit, err := r.commit(ctx, l, message, picked)
	return commit, picked, err
}

// checkResolved refuses while an unmerged file still has git's marks, since committing it would call it resolved.
func (r *Repo) checkResolved(ctx context.Context, l Lane) error {
	unmerged, err := r.git(l.Dir).paths(ctx, "diff", "--name-only", "-z", "--diff-filter=U", "--ignore-submodules")
	marked := slices.DeleteFunc(unmerged, func(file string) bool {
		text, _ := files.ReadText(filepath.Join(l.Dir, file)) // one that was deleted has none
		return !strings.Contains("\n"+text, "\n<<<<<<< ")
	})
	if len(marked) > 0 {
		return fault.Refuse("there are still conflict markers in: %s", Abbreviate(marked)).WithHint("resolve them, and commit again")
	}
	return gitRefusal(err, "git cannot read the lane %s", l.Name)
}

func (r *Repo) commit(ctx context.Context, l Lane, message string, paths []string) (string, error) {
	ctx, g := context.WithoutCancel(ctx), r.git(l.Dir)
	commit := []string{"commit", "--quiet", "-m", message}
	if r.isRestricted() {
		commit = append(commit, "--no-verify") // Hooks may be commands in git's settings too.
	}
	err := g.feedPaths(ctx, paths, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	if err == nil && l.operation() == "merge" { // which git commits only as a whole
		_, err = g.run(ctx, commit...)
	} else if err == nil {
		err = g.feedPaths(ctx, paths, slices.Concat([]string{"--literal-pathspecs"}, commit, []string{"--pathspec-from-file=-", "--pathspec-file-nul"})...)
	}
	if err != nil {
		return "", gitRefusal(err, "git cannot commit in the lane %s", l.Name)
	}
	id, err := g.run(ctx, "rev-parse", "HEAD")
	if err == nil && r.isRestricted() {
		err = diskError(r.noteUnchecked(id), "cannot note that the hooks have not seen %s", ShortCommit(id))
	}
	return id, err
}
