package git

import (
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/files"
)

// Siblings returns the roots of the repository's other worktrees, the main one first. It only reads files.
func (w Worktree) Siblings() []string {
	roots := []string{w.Main()}
	linked := filepath.Join(w.CommonDir, "worktrees")
	entries, _ := os.ReadDir(linked) // a repository with one worktree has no such folder
	for _, entry := range entries {
		if dotGit, ok := pointer(filepath.Join(linked, entry.Name(), "gitdir"), ""); ok && files.Exists(dotGit) {
			roots = append(roots, filepath.Dir(dotGit))
		}
	}
	return slices.DeleteFunc(roots, func(root string) bool { return root == w.Root })
}
