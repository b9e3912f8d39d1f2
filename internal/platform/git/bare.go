package git

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/files"
)

// IsBare reports whether the repository is bare, so that all its worktrees were added to it. It only reads files.
func (w Worktree) IsBare() bool {
	if filepath.Base(w.CommonDir) == ".git" && files.Exists(filepath.Join(w.CommonDir, "index")) {
		return false
	}
	common := w.common()
	for line := range strings.Lines(common.read("config") + "\n" + common.read("config.worktree")) {
		if strings.Join(strings.Fields(line), "") == "bare=true" {
			return true
		}
	}
	return false
}

func (w Worktree) common() Worktree { return Worktree{GitDir: w.CommonDir, CommonDir: w.CommonDir} }

// defaultBranches names a bare repository's default branch, and then the usual ones, since its HEAD may name one that was never made.
func (w Worktree) defaultBranches() []string {
	return slices.Compact([]string{strings.TrimPrefix(w.common().head(), branchPrefix), "main", "master"})
}

// DefaultWorktree returns the root of the worktree that has a bare repository's default branch checked out. Failing that,
// it returns the one whose folder is named after that branch, with onBranch false, or else "".
func (w Worktree) DefaultWorktree() (root string, onBranch bool) {
	worktrees := w.linked()
	for _, branch := range w.defaultBranches() {
		if at := slices.IndexFunc(worktrees, func(x Worktree) bool { return x.head() == branchPrefix+branch }); at >= 0 {
			return worktrees[at].Root, true
		}
		if at := slices.IndexFunc(worktrees, func(x Worktree) bool { return filepath.Base(x.Root) == branch }); at >= 0 {
			return worktrees[at].Root, false
		}
		if w.hasBranch(branch) {
			break
		}
	}
	return "", false
}

func (w Worktree) hasBranch(name string) bool {
	common, ref := w.common(), "refs/heads/"+name
	if common.hasReftable() {
		id, _ := common.refs().Resolve(context.Background(), ref)
		return id != ""
	}
	return common.read(ref) != "" || strings.Contains(common.read("packed-refs")+"\n", " "+ref+"\n")
}

// DefaultFile returns a file as it is committed on a bare repository's default branch, or "" if that has none.
func (w Worktree) DefaultFile(ctx context.Context, path string) (string, error) {
	branches := w.defaultBranches()
	at := slices.IndexFunc(branches, w.hasBranch)
	if at < 0 {
		return "", nil
	}
	repo := w.common().refs()
	id, err := repo.Resolve(ctx, "refs/heads/"+branches[at]+":"+path)
	if err != nil || id == "" {
		return "", err
	}
	var text strings.Builder
	err = repo.Pipe(ctx, nil, &text, "cat-file", "blob", id)
	return text.String(), err
}
