package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/files"
)

// Position is where a worktree's HEAD stands.
type Position struct {
	Branch   string // in a rebase, the branch that is being rebased
	Detached string // the commit, abbreviated, when HEAD is on no branch
	Doing    string // an operation that is under way, such as "merge" or "rebase 2/5"
}

// Position takes no lock. It only reads files, unless the repository keeps its refs in a reftable.
func (w Worktree) Position() (p Position) {
	head := w.head()
	if branch, ok := strings.CutPrefix(head, branchPrefix); ok {
		p.Branch = branch
	} else if !strings.HasPrefix(head, "ref:") {
		p.Detached = head[:min(7, len(head))]
	}
	var rebased string
	if p.Doing, rebased = w.Unfinished(); rebased != "" {
		p.Branch, p.Detached = rebased, ""
	}
	if step := w.read("rebase-merge/msgnum") + w.read("rebase-apply/next"); step != "" {
		p.Doing += " " + step + "/" + w.read("rebase-merge/end") + w.read("rebase-apply/last")
	}
	return p
}

// Unfinished names the operation that git is in the middle of, if any, and the branch that a rebase will move.
func (w Worktree) Unfinished() (operation, branch string) {
	for _, mark := range []struct{ file, operation string }{
		{"rebase-apply/applying", "am"}, {"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"},
	} {
		if files.Exists(filepath.Join(w.GitDir, mark.file)) {
			if branch, ok := strings.CutPrefix(w.read(mark.file+"/head-name"), "refs/heads/"); ok {
				return mark.operation, branch
			}
			return mark.operation, ""
		}
	}
	if !w.hasReftable() {
		return "", ""
	}
	// With a reftable, git keeps these two in the table instead of in files.
	var answers strings.Builder
	names := strings.NewReader("CHERRY_PICK_HEAD\nREVERT_HEAD\n")
	_ = w.refs().Pipe(context.Background(), names, &answers, "cat-file", "--batch-check=%(objecttype)")
	switch slices.Index(strings.Split(answers.String(), "\n"), "commit") {
	case 0:
		return "cherry-pick", ""
	case 1:
		return "revert", ""
	}
	return "", ""
}

const branchPrefix = "ref: refs/heads/"

// hasReftable goes by the placeholder that git puts in the file HEAD when the real one is in a table.
func (w Worktree) hasReftable() bool { return w.read("HEAD") == branchPrefix+".invalid" }

// head returns HEAD as its file would hold it, or "" if git cannot tell.
func (w Worktree) head() string {
	if !w.hasReftable() {
		return w.read("HEAD")
	}
	ctx := context.Background()
	if ref, err := w.refs().Run(ctx, "symbolic-ref", "--quiet", "HEAD"); err == nil {
		return "ref: " + ref
	}
	commit, _ := w.refs().Resolve(ctx, "HEAD")
	return commit
}

// HeadLog returns the file that git writes whenever HEAD moves in the worktree with this git directory.
func HeadLog(gitDir string) string {
	if tables := filepath.Join(gitDir, "reftable", "tables.list"); files.Exists(tables) {
		return tables
	}
	return filepath.Join(gitDir, "logs", "HEAD")
}

// refs is git for reading the refs of this git directory, which need have no working folder.
func (w Worktree) refs() Repo { return Repo{Dir: w.GitDir, Env: []string{"GIT_DIR=" + w.GitDir}} }

func (w Worktree) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(w.GitDir, name))
	return strings.TrimSpace(string(data))
}
