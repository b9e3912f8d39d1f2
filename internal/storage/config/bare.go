package config

import (
	"context"
	"fmt"
	"path/filepath"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// readRepoLayer reads the settings that are the repository's own. A bare repository has no main worktree whose file could
// be those, and a lane must not set them for itself. So they are its default branch's, wherever the command is run.
func readRepoLayer(root string) (layer, error) {
	if root == "" {
		return layer{}, nil
	}
	w, inGit := git.Find(root)
	if !inGit || !w.IsBare() {
		return readProjectLayer(root)
	}
	inside, err := filepath.Rel(w.Root, files.Real(root))
	if err != nil {
		return layer{}, fmt.Errorf("find %s in its worktree: %w", root, err)
	}
	l, err := readDefaultBranchLayer(w, inside)
	if err != nil || l.text != "" {
		return l, err
	}
	// The folder that holds .bare and the worktrees may have a file that is not committed.
	if outer, ok := git.Find(filepath.Dir(w.CommonDir)); ok && outer.GitDir == w.CommonDir && inside == "." {
		if own, err := readProjectLayer(outer.Root); err != nil || own.text != "" {
			return own, err
		}
	}
	return l, nil
}

// readDefaultBranchLayer reads the file in the worktree that has the default branch, or else as that branch has it committed.
func readDefaultBranchLayer(w git.Worktree, inside string) (layer, error) {
	if main, onBranch := w.DefaultWorktree(); onBranch {
		return readProjectLayer(filepath.Join(main, inside))
	}
	name := filepath.ToSlash(filepath.Join(inside, ".handoff", "config.json"))
	text, err := w.DefaultFile(context.Background(), name)
	if err != nil {
		return layer{}, fmt.Errorf("read %s on the default branch: %w", name, err)
	}
	return parseLayer(w.CommonDir+":"+name, files.Text([]byte(text)))
}
