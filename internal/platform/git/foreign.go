package git

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/files"
)

// IsPlaceholder reports whether an untracked path only keeps a sandboxed command from making a file of that name.
// While a command runs, Claude Code's sandbox on Linux mounts the null device on names such as .bashrc.
// From outside the sandbox, each is an empty file that nobody may write.
func IsPlaceholder(root, path string) bool {
	info, err := os.Lstat(filepath.Join(root, path))
	if err != nil {
		return false
	}
	if info.Mode()&fs.ModeCharDevice != 0 {
		return true
	}
	hidden := strings.Contains("/"+filepath.ToSlash(path), "/.")
	return hidden && info.Mode() == 0o444 && info.Size() == 0
}

// IsForeign reports whether an untracked path, as git names it, is no work of this worktree: a placeholder, or another worktree.
func (w Worktree) IsForeign(path string) bool {
	if folder, ok := strings.CutSuffix(path, "/"); ok {
		return slices.Contains(w.nestedWorktrees(), folder)
	}
	return IsPlaceholder(w.Root, path)
}

// IsListed reports whether the repository itself knows the worktree. Anyone can write a .git file that only claims to be one.
func (w Worktree) IsListed() bool {
	if w.GitDir == w.CommonDir {
		return w.GitDir == filepath.Join(w.Root, ".git") || w.Main() == w.Root
	}
	link, ok := pointer(filepath.Join(w.GitDir, "gitdir"), "")
	return ok && filepath.Dir(link) == w.Root && filepath.Dir(w.GitDir) == filepath.Join(w.CommonDir, "worktrees")
}

// nestedWorktrees returns the repository's other worktrees that lie inside this one, as paths from its root.
func (w Worktree) nestedWorktrees() (paths []string) {
	dir := filepath.Join(w.CommonDir, "worktrees")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		link, ok := pointer(filepath.Join(dir, entry.Name(), "gitdir"), "")
		if !ok || !files.Exists(link) {
			continue
		}
		if rel, err := filepath.Rel(w.Root, filepath.Dir(link)); err == nil && rel != "." && filepath.IsLocal(rel) {
			paths = append(paths, filepath.ToSlash(rel))
		}
	}
	return paths
}

// placeholdersIn returns the placeholders among the paths that `git add --verbose` has named.
func placeholdersIn(root, added string) (paths []string) {
	for line := range strings.Lines(added) {
		path, ok := strings.CutPrefix(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "'"), "add '")
		if ok && strings.Contains("/"+path, "/.") && IsPlaceholder(root, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// literalPatterns returns for each path from the root the line of an ignore file that matches it alone.
func literalPatterns(paths []string) []string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	patterns := make([]string, len(paths))
	for i, path := range paths {
		patterns[i] = "/" + escape.Replace(path)
	}
	return patterns
}
