package client

import (
	"path/filepath"

	"handoff/internal/platform/git"
)

// TrustKeeper is a client that asks whether the person trusts a folder before it works there.
type TrustKeeper interface {
	// Trusts reports whether the person has said so for the session's folder.
	Trusts(s Session) bool
}

// FolderTrustKeeper is a TrustKeeper that knows nothing of repositories, so that trust in one does not cover its worktrees.
type FolderTrustKeeper interface {
	TrustKeeper
	// SkipTrustFlag returns the flag with which it trusts any folder for one session.
	SkipTrustFlag() string
}

// TrustedBy lists the folders whose trust may cover dir, the nearest first: itself, those above it, and its main worktree.
func TrustedBy(dir string) []string {
	dirs := []string{dir}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, filepath.Dir(dir))
	}
	if w, ok := git.Find(dirs[0]); ok {
		dirs = append(dirs, w.Main())
	}
	return dirs
}
