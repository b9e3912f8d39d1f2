package git

import (
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/platform/files"
)

// Siblings returns the roots of the repository's other worktrees, the main one first. It only reads files.
func (w Worktree) Siblings() []string {
	roots := []string{w.Main()}
	for _, other := range w.linked() {
		if other.Root != roots[0] {
			roots = append(roots, other.Root)
		}
	}
	return slices.DeleteFunc(roots, func(root string) bool { return root == w.Root })
}

// linked returns the worktrees that were added to the repository and whose folders exist.
func (w Worktree) linked() (all []Worktree) {
	dir := filepath.Join(w.CommonDir, "worktrees")
	entries, _ := os.ReadDir(dir) // A repository with one worktree has no such folder.
	for _, entry := range entries {
		gitDir := filepath.Join(dir, entry.Name())
		if dotGit, ok := pointer(filepath.Join(gitDir, "gitdir"), ""); ok && files.Exists(dotGit) {
			all = append(all, Worktree{Root: filepath.Dir(dotGit), GitDir: gitDir, CommonDir: w.CommonDir})
		}
	}
	return all
}
