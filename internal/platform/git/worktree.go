package git

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/files"
)

// Worktree is one checkout of a repository. Its paths are real paths.
type Worktree struct {
	Root      string
	GitDir    string // its own HEAD and index
	CommonDir string // the objects and refs that all worktrees share
}

// Find returns the worktree that holds dir. It only reads files, so hooks can afford it.
func Find(dir string) (Worktree, bool) {
	for dir = files.Real(dir); ; dir = filepath.Dir(dir) {
		gitDir := filepath.Join(dir, ".git")
		if target, ok := Link(dir); ok {
			gitDir = target
		}
		if files.Exists(filepath.Join(gitDir, "HEAD")) {
			w := Worktree{Root: dir, GitDir: gitDir, CommonDir: gitDir}
			if common, ok := pointer(filepath.Join(gitDir, "commondir"), ""); ok {
				w.CommonDir = common
			}
			return w, true
		}
		if dir == filepath.Dir(dir) {
			return Worktree{}, false
		}
	}
}

// Main returns the root of the main worktree. In a bare repository that is the worktree of the default branch,
// and without one each worktree stands for itself.
func (w Worktree) Main() string {
	if w.IsBare() {
		root, _ := w.DefaultWorktree()
		return cmp.Or(root, w.Root)
	}
	if filepath.Base(w.CommonDir) == ".git" {
		return filepath.Dir(w.CommonDir)
	}
	if w.GitDir == w.CommonDir {
		return w.Root
	}
	// A submodule's git directory lies apart, and its settings lead back.
	config, _ := os.ReadFile(filepath.Join(w.CommonDir, "config"))
	for line := range strings.Lines(string(config)) {
		if path, ok := strings.CutPrefix(strings.TrimSpace(line), "worktree = "); ok {
			if main, ok := Find(filepath.Join(w.CommonDir, strings.Trim(path, `"`))); ok && main.GitDir == w.CommonDir {
				return main.Root
			}
		}
	}
	return w.Root
}

// Repo returns a Repo that runs git in this worktree.
func (w Worktree) Repo() Repo { return Repo{Dir: w.Root} }

// Link returns the git directory that dir's .git names, if that is a file. The directory need not exist.
func Link(dir string) (string, bool) { return pointer(filepath.Join(dir, ".git"), "gitdir:") }

// RecordedRoot returns the folder that a linked worktree's git directory names. The folder need not exist.
func RecordedRoot(gitDir string) (string, bool) {
	dotGit, ok := pointer(filepath.Join(gitDir, "gitdir"), "")
	return filepath.Dir(dotGit), ok
}

// pointer follows a file that names a directory, relative to the file's own.
func pointer(file, prefix string) (string, bool) {
	data, err := os.ReadFile(file)
	target, ok := strings.CutPrefix(string(data), prefix)
	if err != nil || !ok {
		return "", false
	}
	target = strings.TrimSpace(target)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return files.Real(target), true
}
