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
	read := func(name ...string) string {
		data, _ := os.ReadFile(filepath.Join(w.GitDir, filepath.Join(name...)))
		return strings.TrimSpace(string(data))
	}
	head := read("HEAD")
	if branch, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok && branch != ".invalid" {
		p.Branch = branch
	} else if !strings.HasPrefix(head, "ref:") {
		p.Detached = head[:min(7, len(head))]
	}
	for _, kind := range [][3]string{{"rebase-merge", "msgnum", "end"}, {"rebase-apply", "next", "last"}} {
		if name := read(kind[0], "head-name"); name != "" {
			if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
				p.Branch, p.Detached = branch, ""
			}
			p.Doing = strings.TrimSuffix("rebase "+read(kind[0], kind[1])+"/"+read(kind[0], kind[2]), " /")
			return p
		}
	}
	for _, kind := range [][2]string{{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"}} {
		if files.Exists(filepath.Join(w.GitDir, kind[0])) {
			p.Doing = kind[1]
			break
		}
	}
	return p
}
