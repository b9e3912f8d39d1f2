package lane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
)

// The locks that a git of ours holds while it writes a worktree's files.
const (
	addingLock  = "adding"
	mergingLock = "merging"
)

// runLocked runs git with a locked file as its input. The lock then lasts as long as git does, even if we are killed,
// so the next run does not mend what git is still writing.
func (r *Repo) runLocked(ctx context.Context, name string, g gitRunner, args ...string) error {
	lock, err := r.lock(name)
	if err != nil {
		return err
	}
	defer lock.Close()
	return g.Pipe(ctx, lock, nil, slices.Concat(g.flags, []string{"-c", "submodule.recurse=false"}, args)...)
}

// awaitGit waits for a git that a killed command has left running under this lock.
func (r *Repo) awaitGit(name string) error {
	lock, err := r.lock(name)
	if err != nil {
		return err
	}
	return lock.Close()
}

// addWorktree runs `git worktree add`, with args, for the folder dir. If the files are all there and only the
// post-checkout hook has failed, that is returned as hookErr, since the hook may need what the set-up installs.
func (r *Repo) addWorktree(ctx context.Context, dir string, args []string) (w git.Worktree, hookErr, err error) {
	g := r.git(r.Root)
	g.flags = slices.Concat(g.flags, r.gitCryptFlags(ctx))
	err = r.runLocked(ctx, addingLock, g, args...)
	w, whole := r.checkedOut(dir)
	if err != nil {
		if !whole || git.ExitCode(err) <= 0 {
			return w, nil, err
		}
		hookErr = err
	}
	return w, hookErr, r.shareKeys(w.GitDir)
}

// checkedOut returns the worktree at dir, and whether git has written all its files. The index is the last that git writes.
func (r *Repo) checkedOut(dir string) (git.Worktree, bool) {
	w, ok := git.Find(dir)
	if !ok || !files.Same(w.Root, dir) || !files.Same(w.CommonDir, r.commonDir) {
		return git.Worktree{}, false
	}
	return w, files.Exists(filepath.Join(w.GitDir, "index"))
}

// gitCryptFolder is where git-crypt keeps the keys of an unlocked repository, in the git directory of one worktree.
const gitCryptFolder = "git-crypt"

// gitCryptHome returns the git directory that holds git-crypt's keys, or "".
func (r *Repo) gitCryptHome() string {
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

// gitCryptFlags let git-crypt find its keys during a worktree's first checkout, when its git directory cannot have them yet.
func (r *Repo) gitCryptFlags(ctx context.Context) (flags []string) {
	home := r.gitCryptHome()
	if home == "" {
		return nil
	}
	filters, _ := r.git(r.Root).paths(ctx, "config", "-z", "--get-regexp", `^filter\.git-crypt.*\.(smudge|clean)$`) // It fails if there are none.
	for _, filter := range filters {
		key, command, _ := strings.Cut(filter, "\n")
		flags = append(flags, "-c", key+"=GIT_DIR="+plain.Shell(home)+" "+command)
	}
	return flags
}

// shareKeys links a worktree to git-crypt's keys. No copy is made, so locking the repository leaves none behind.
func (r *Repo) shareKeys(gitDir string) error {
	home, link := r.gitCryptHome(), filepath.Join(gitDir, gitCryptFolder)
	if home == "" || gitDir == "" || files.Exists(link) {
		return nil
	}
	target, err := filepath.Rel(gitDir, filepath.Join(home, gitCryptFolder))
	if err == nil {
		err = os.Symlink(target, link)
	}
	if err != nil {
		return fmt.Errorf("give the worktree git-crypt's keys: %w", err)
	}
	return nil
}
