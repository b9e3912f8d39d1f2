package lane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
)

// gitCryptFolder is where git-crypt keeps the keys of an unlocked repository, in the git directory of one worktree.
const gitCryptFolder = "git-crypt"

// gitCryptDir returns the git directory that holds git-crypt's keys, or "".
func (r *Repo) gitCryptDir() string {
	candidates := []string{r.commonDir}
	for _, l := range r.Lanes {
		candidates = append(candidates, l.gitDir) // In a bare repository, one of the worktrees was unlocked.
	}
	for _, gitDir := range candidates {
		if info, err := os.Lstat(filepath.Join(gitDir, gitCryptFolder)); gitDir != "" && err == nil && info.IsDir() {
			return gitDir
		}
	}
	return ""
}

// gitCryptSettings let git-crypt find its keys during a worktree's first checkout, when its git directory cannot have them yet.
func (r *Repo) gitCryptSettings(ctx context.Context) []string {
	keysDir := r.gitCryptDir()
	if keysDir == "" {
		return nil
	}
	// This command fails if there are no such filters.
	filters, _ := r.git(r.Root).paths(ctx, "config", "-z", "--get-regexp", `^filter\.git-crypt.*\.(smudge|clean)$`)
	var settings []string
	for _, filter := range filters {
		key, command, _ := strings.Cut(filter, "\n")
		settings = append(settings, key+"=GIT_DIR="+plain.Shell(keysDir)+" "+command)
	}
	return settings
}

// shareKeys links a worktree to git-crypt's keys. No copy is made, so locking the repository leaves none behind.
func (r *Repo) shareKeys(gitDir string) error {
	keysDir, link := r.gitCryptDir(), filepath.Join(gitDir, gitCryptFolder)
	if keysDir == "" || gitDir == "" || files.Exists(link) {
		return nil
	}
	target, err := filepath.Rel(gitDir, filepath.Join(keysDir, gitCryptFolder))
	if err != nil {
		return fmt.Errorf("find git-crypt's keys: %w", err)
	}
	if err := os.Symlink(target, link); err != nil {
		return fmt.Errorf("give the worktree git-crypt's keys: %w", err)
	}
	return nil
}
