package lane

import (
	"context"

	"handoff/internal/platform/git"
	"handoff/internal/storage/home"
)

// BaseAt names the branch into which the lane that holds dir is merged. It is "" for the main worktree, for a folder
// without git, and where that cannot be told.
func BaseAt(ctx context.Context, dir string) string {
	if w, ok := git.Find(dir); !ok || w.GitDir == w.CommonDir {
		return ""
	}
	r, err := Open(ctx, home.Home{}, dir)
	if err != nil {
		return ""
	}
	branch, _ := r.Integration(ctx)
	return branch.Name
}
