// Package project finds a project's root and looks after the .handoff folder in it.
package project

import (
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/config"
)

// Folder holds a project's decisions, settings and baseline.
const Folder = ".handoff"

// ignore covers itself too, so only what the user means to commit shows in git status.
const ignore = `# Only decisions and settings belong in the repository.
/*
!/decisions/
!/config.json
*.handoff-tmp
`

// Root returns the real path of the project that holds dir: the nearest folder with a project's .handoff,
// looking no higher than the worktree's root; else that root; else dir.
func Root(dir string) string {
	dir = files.Real(dir)
	worktree, inGit := git.Find(dir)
	for at := dir; ; at = filepath.Dir(at) {
		isWorktreeRoot := inGit && at == worktree.Root
		if isWorktreeRoot || isProject(at) {
			return at
		}
		if at == filepath.Dir(at) {
			return dir
		}
	}
}

// isProject is false for the home folder, whose .handoff would otherwise claim every folder beneath it.
func isProject(dir string) bool {
	marked := slices.ContainsFunc([]string{"session.json", "decisions", "config.json", ".gitignore"}, func(name string) bool {
		return files.Exists(filepath.Join(dir, Folder, name))
	})
	if !marked {
		return false
	}
	home, err := os.UserHomeDir()
	return err != nil || files.Real(home) != dir
}

// Prepare makes the .handoff folder of root ready for writing. An ignore file that is already there is the user's.
func Prepare(root string) error {
	dir := filepath.Join(root, Folder)
	if err := config.RefuseLinks(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return Unwritable(err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return Unwritable(err)
	}
	for _, entry := range entries {
		if err := config.RefuseLinks(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	if path := filepath.Join(dir, ".gitignore"); !files.Exists(path) {
		return Unwritable(files.Write(path, []byte(ignore), 0o644))
	}
	return nil
}

// Unwritable turns a failed write under .handoff into a refusal. It passes nil through.
func Unwritable(err error) error {
	if err == nil {
		return nil
	}
	return fault.Refuse("cannot write under %s: %w", Folder, err).Coded("E203").
		WithHint("check that it is a folder that you may write to, and that the disk has room")
}
