// Package lane creates, merges, syncs and closes lanes. A lane is a git worktree and its branch, under a name.
//
// Git's own list of worktrees says which lanes there are. Whatever else is known of a lane lies in its git directory,
// so it goes when the worktree does and never shows in git status. Every step that can be interrupted writes a record
// there first, and the next command finishes or undoes it. Only removeWorktree removes a worktree.
//
// The package also reads two files of older tools: Mercury's LANES.md and claude-multipane's panes.conf.
package lane

import (
	"cmp"
	"path/filepath"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
)

// Main names the lane of the main worktree.
const Main = "main"

// Lane is one worktree of a repository.
type Lane struct {
	Name    string `json:"name"`
	Dir     string `json:"dir"`
	Branch  string `json:"branch"` // It is empty on a detached HEAD.
	Head    string `json:"head"`
	Missing bool   `json:"missing"` // Git lists the worktree, but its folder is gone.

	gitDir string
	locked bool
	record record
}

// isUnborn reports whether the lane's branch has no commit yet.
func (l Lane) isUnborn() bool { return strings.Trim(l.Head, "0") == "" }

// operation names what git is in the middle of in the lane, such as a rebase, or is "".
func (l Lane) operation() string {
	if l.gitDir == "" {
		return ""
	}
	name, _ := git.Worktree{GitDir: l.gitDir}.Unfinished()
	return name
}

// recordFile, in a worktree's git directory, holds its record.
const recordFile = "handoff-lane"

// record is what handoff stores about a lane.
type record struct {
	Name   string `json:"name"`
	Branch string `json:"branch"`
	// From is the integration branch that the lane was made for, if one was named.
	From string `json:"from"`
	// NewBranch says that handoff made the branch.
	NewBranch bool `json:"forked"`
	// Independent says that the lane began at a tag or a long-lived branch, and so does not follow the integration branch.
	Independent bool `json:"apart"`
	// Pending says that the lane's ignored files or its set-up are still to come.
	Pending bool `json:"pending"`
	// HookDue says that the post-checkout hook failed, and runs again after the set-up.
	HookDue bool `json:"hook_due,omitempty"`
	// Owner is the id of what the lane was made for, if it goes when that ends. See OwnedSpec.
	Owner string `json:"owner,omitempty"`
}

// readRecord returns the zero record for a worktree that was made by hand.
func readRecord(gitDir string) record {
	var stored record
	readJSON(filepath.Join(gitDir, recordFile), &stored)
	return stored
}

func (l Lane) saveRecord(write writeFunc) error {
	return writeJSON(write, filepath.Join(l.gitDir, recordFile), l.record, 0o644)
}

// NameAt names the lane that holds dir. env leads to LANES.md. It starts no process.
func NameAt(env proc.Env, dir string) string {
	w, ok := git.Find(dir)
	if !ok || w.GitDir == w.CommonDir {
		return Main
	}
	if name := readRecord(w.GitDir).Name; name != "" {
		return name
	}
	if isDefaultWorktree(w) {
		return Main
	}
	listed, _ := FindLanesFile(env, w.Main(), "", "")
	return cmp.Or(listed.nameOf(w.Root), folderName(w.Main(), w.Root))
}

// isDefaultWorktree reports whether w is the worktree that a bare repository has in place of a main one.
func isDefaultWorktree(w git.Worktree) bool {
	if !w.IsBare() {
		return false
	}
	root, _ := w.DefaultWorktree()
	return files.Same(root, w.Root)
}

const maxName = 64

// folderName derives a lane's name from its folder: shop_pane1, beside shop, is pane1.
func folderName(main, dir string) string {
	const roomForSuffix = 4
	name := strings.TrimPrefix(filepath.Base(dir), filepath.Base(main)+"_")
	name = strings.Trim(strings.Join(strings.FieldsFunc(name, isIllegalInName), "-"), "-")
	if name == "" || strings.EqualFold(name, Main) {
		return "worktree"
	}
	return name[:min(len(name), maxName-roomForSuffix)]
}

func isIllegalInName(c rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-", c)
}

func checkName(name string) error {
	if name == "" || len(name) > maxName || name[0] == '-' || strings.ContainsFunc(name, isIllegalInName) {
		return fault.Refuse("invalid lane name %q", name).WithHint("use 1 to %d of A-Z a-z 0-9 _ -, not starting with -", maxName)
	}
	return nil
}
