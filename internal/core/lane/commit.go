package lane

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// Commit commits the lane's work and decisions or, with absolute paths, only what lies under those.
func (r *Repo) Commit(ctx context.Context, l Lane, message string, paths []string) (commit string, committed []string, err error) {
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
	picked := changes.authored()
	if len(paths) > 0 {
		picked = slices.DeleteFunc(picked, func(file string) bool { return !isUnderAny(paths, filepath.Join(l.Dir, file)) })
	}
	if len(picked) == 0 && l.operation() != "merge" {
		return "", nil, fault.Refuse("there is nothing to commit in the lane %s", l.Name).WithHint("see what has changed with `git status`")
	}
	if err := r.checkResolved(ctx, l); err != nil {
		return "", nil, err
	}
	commit, err = r.commit(ctx, l, message, picked)
	return commit, picked, err
}

func isUnderAny(dirs []string, file string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return files.Within(dir, file) })
}

// checkResolved refuses while an unmerged file still has conflict markers, since committing it would call it resolved.
func (r *Repo) checkResolved(ctx context.Context, l Lane) error {
	unmerged, err := r.git(l.Dir).paths(ctx, "diff", "--name-only", "-z", "--diff-filter=U", "--ignore-submodules")
	if err != nil {
		return unreadable(err, l)
	}
	marked := slices.DeleteFunc(unmerged, func(file string) bool {
		text, _ := files.ReadText(filepath.Join(l.Dir, file)) // A deleted file has no markers.
		return !strings.Contains("\n"+text, "\n<<<<<<< ")
	})
	if len(marked) > 0 {
		return fault.Refuse("there are still conflict markers in: %s", Abbreviate(marked)).WithHint("resolve them, and commit again")
	}
	return nil
}

// commit commits the paths, and returns the commit. If the hooks did not run, it notes that for the merge.
func (r *Repo) commit(ctx context.Context, l Lane, message string, paths []string) (string, error) {
	ctx = context.WithoutCancel(ctx)
	if err := r.stageAndCommit(ctx, l, message, paths); err != nil {
		return "", gitRefusal(err, "git cannot commit in the lane %s", l.Name)
	}
	id, err := r.git(l.Dir).run(ctx, "rev-parse", "HEAD")
	if err != nil {
		return "", err
	}
	if r.restricted {
		return id, diskError(r.noteUnchecked(id), "cannot note that the hooks have not seen %s", ShortCommit(id))
	}
	return id, nil
}

func (r *Repo) stageAndCommit(ctx context.Context, l Lane, message string, paths []string) error {
	g := r.git(l.Dir)
	if err := g.stage(ctx, paths); err != nil {
		return err
	}
	commit := []string{"commit", "--quiet", "-m", message}
	if r.restricted {
		commit = append(commit, "--no-verify") // Hooks may be commands in git's settings too.
	}
	// Git commits a merge only as a whole.
	if l.operation() == "merge" {
		_, err := g.run(ctx, commit...)
		return err
	}
	args := slices.Concat([]string{"--literal-pathspecs"}, commit, []string{"--pathspec-from-file=-", "--pathspec-file-nul"})
	return g.feedPaths(ctx, paths, args...)
}
