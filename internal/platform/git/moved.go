package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/files"
)

// MovedWorktree is a linked worktree whose links to its repository no longer hold, because one of the two was moved.
type MovedWorktree struct {
	Was, Is string
	gitDir  string
}

// FindMoved finds the moved worktrees, and only reads files. For a worktree's recorded folder, guess returns the folders
// where it may be now. formerly is where the common directory was before.
func (w Worktree) FindMoved(formerly string, guess func(was string) []string) (moved []MovedWorktree) {
	entries, _ := os.ReadDir(filepath.Join(w.CommonDir, "worktrees")) // a repository with one worktree has no such folder
	for _, entry := range entries {
		gitDir := filepath.Join(w.CommonDir, "worktrees", entry.Name())
		was, recorded := RecordedRoot(gitDir)
		if to, _ := Link(was); !recorded || files.Same(to, gitDir) {
			continue
		}
		for _, dir := range guess(was) {
			to, linked := Link(dir)
			if !linked || filepath.Base(to) != entry.Name() {
				continue
			}
			// A folder whose link leads into another repository belongs to that repository.
			if !files.Exists(to) || files.Same(to, gitDir) || files.Within(formerly, to) {
				moved = append(moved, MovedWorktree{Was: was, Is: files.Real(dir), gitDir: gitDir})
				break
			}
		}
	}
	return moved
}

// Relink writes the two links between a moved worktree and its repository anew, and those of its submodules.
// `git worktree repair` would pass over submodules, and in a copy of a repository it would take the original's worktrees.
func (s MovedWorktree) Relink(ctx context.Context) error {
	if err := relinkSubmodules(ctx, s.Is, s.gitDir); err != nil {
		return fmt.Errorf("relink the submodules of %s: %w", s.Is, err)
	}
	// The worktree's own link comes last, so that it counts as moved until all is done.
	if err := files.Write(filepath.Join(s.gitDir, "gitdir"), []byte(filepath.ToSlash(s.Is)+"/.git\n"), 0o644); err != nil {
		return fmt.Errorf("relink %s: %w", s.Is, err)
	}
	return writeLink(s.Is, filepath.ToSlash(s.gitDir))
}

func writeLink(dir, gitDir string) error {
	if err := files.Write(filepath.Join(dir, ".git"), []byte("gitdir: "+gitDir+"\n"), 0o644); err != nil {
		return fmt.Errorf("relink %s: %w", dir, err)
	}
	return nil
}

// relinkSubmodules mends the submodules of the checkout at dir, whose git directories lie beneath gitDir.
func relinkSubmodules(ctx context.Context, dir, gitDir string) error {
	if !files.Exists(filepath.Join(gitDir, "modules")) {
		return nil
	}
	// Git refuses to run in a checkout whose link is broken.
	outside := Repo{Dir: os.TempDir()}
	listed, _ := outside.Run(ctx, "config", "-z", "--file", filepath.Join(dir, ".gitmodules"), "--get-regexp", `^submodule\..*\.path$`) // it may list none
	for entry := range strings.SplitSeq(listed, "\x00") {
		key, path, _ := strings.Cut(entry, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		sub, subGitDir := filepath.Join(dir, path), filepath.Join(gitDir, "modules", name)
		_, linked := Link(sub)
		inside := filepath.IsLocal(name) && filepath.IsLocal(path) && files.Within(dir, sub)
		if !inside || !linked || !files.Exists(subGitDir) {
			continue
		}
		if err := relinkSubmodules(ctx, sub, subGitDir); err != nil {
			return err
		}
		if _, err := outside.Run(ctx, "config", "--file", filepath.Join(subGitDir, "config"), "core.worktree", sub); err != nil {
			return err
		}
		if err := writeLink(sub, filepath.ToSlash(subGitDir)); err != nil {
			return err
		}
	}
	return nil
}
