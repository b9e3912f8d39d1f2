package git

import (
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/files"
)

// Position is where a worktree's HEAD stands.
type Position struct {
	Branch   string // in a rebase, the branch that is being rebased
	Detached string // the commit, abbreviated, when HEAD is on no branch
	Doing    string // an operation that is under way, such as "merge" or "rebase 2/5"
}

// Position only reads files, so it takes no lock. A repository that keeps its refs in a reftable shows no branch.
func (w Worktree) Position() (p Position) {
	head := w.read("HEAD")
	if branch, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok && branch != ".invalid" {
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
	for _, mark := range [][2]string{
		{"rebase-apply/applying", "am"}, {"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"},
	} {
		if files.Exists(filepath.Join(w.GitDir, mark[0])) {
			if branch, ok := strings.CutPrefix(w.read(mark[0]+"/head-name"), "refs/heads/"); ok {
				return mark[1], branch
			}
			return mark[1], ""
		}
	}
	return "", ""
}

func (w Worktree) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(w.GitDir, name))
	return strings.TrimSpace(string(data))
}
