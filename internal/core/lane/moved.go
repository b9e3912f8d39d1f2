package lane

import (
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
)

// findMoved looks for a lane that git has lost because it, or the repository, was moved by hand: where it was, and beside both.
func (r *Repo) findMoved(l Lane) string {
	candidates := []string{l.Dir}
	for _, parent := range slices.Compact([]string{filepath.Dir(l.Dir), filepath.Dir(r.Root)}) {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			candidates = append(candidates, filepath.Join(parent, entry.Name()))
		}
	}
	for _, dir := range candidates {
		if to, ok := git.Link(dir); ok && l.isGitDir(to) {
			return dir
		}
	}
	return ""
}

// isGitDir reports whether the target of a worktree's link is the lane's git directory, or was before the repository moved.
// If another target still exists, the worktree belongs to that repository, and this one is a copy.
func (l Lane) isGitDir(target string) bool {
	movedAway := filepath.Base(target) == filepath.Base(l.gitDir) && !files.Exists(target)
	return target == l.gitDir || movedAway
}

// CheckLinked refuses a lane that is only half made, and one whose files still exist where git does not see them.
// To take that for gone would overlook its work.
func (r *Repo) CheckLinked(l Lane) error {
	if err := r.checkComplete(l); err != nil {
		return err
	}
	if !l.Missing {
		return nil
	}
	dir := r.findMoved(l)
	if dir == "" {
		return nil
	}
	return fault.Refuse("git has lost the lane %s in %s, since that or the repository was moved", l.Name, dir).
		WithHint("run `%s`", plain.Shell("git", "-C", r.Root, "worktree", "repair", dir))
}

// CheckPresent refuses a lane that has no working folder.
func (r *Repo) CheckPresent(l Lane) error {
	if err := r.CheckLinked(l); err != nil {
		return err
	}
	if l.Missing {
		return fault.Refuse("the folder of the lane %s is gone", l.Name).WithHint("bring it back with `handoff lane add %s`", l.Name)
	}
	return nil
}

// Warnings tell of each lane that CheckLinked refuses, or whose set-up has not finished.
func (r *Repo) Warnings() []string {
	var warnings []string
	for _, l := range r.Lanes {
		if err := r.CheckLinked(l); err != nil {
			warnings = append(warnings, err.Error()+": "+fault.Of(err).Hint)
		} else if l.record.Pending {
			warnings = append(warnings, "the set-up of the lane "+l.Name+" has not finished: run `handoff lane add "+l.Name+"`")
		}
	}
	return warnings
}

// notInGit refuses a folder outside any repository. A worktree whose repository has moved looks like one.
func notInGit(dir string) error {
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if to, ok := git.Link(at); ok {
			return fault.Refuse("%s is a worktree whose repository is no longer at %s", at, to).
				WithHint("in the repository, run `%s`", plain.Shell("git", "worktree", "repair", at))
		}
	}
	return fault.Refuse("%s is not in a git repository, and lanes are git worktrees", dir).
		WithHint("change to one, or run `git init` and commit")
}
