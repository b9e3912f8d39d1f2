package lane

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
)

// The exit codes of a check, which are those of Mercury's lane-assertion.sh.
const (
	MissingMarker  = 1
	CwdMismatch    = 2
	BranchMismatch = 3
	PathMissing    = 4
	BadArguments   = 5
	PathDuplicate  = 6
)

// CheckDisabledVar is the variable that turns the check off when it is 1.
const CheckDisabledVar = "MERCURY_LANE_ASSERT_DISABLED"

// VerdictDisabled is the verdict of a check that CheckDisabledVar has turned off.
const VerdictDisabled = "disabled"

// CheckResult is the result of a check. Its JSON has the keys of lane-assertion.sh.
type CheckResult struct {
	Verdict          string `json:"verdict"`
	Exit             int    `json:"exit"`
	Lane             string `json:"lane,omitempty"`
	Cwd              string `json:"cwd,omitempty"`
	Branch           string `json:"branch,omitempty"`
	Worktree         string `json:"worktree,omitempty"`
	ActualCwd        string `json:"actual_cwd,omitempty"`
	ExpectedWorktree string `json:"expected_worktree,omitempty"`
	ActualBranch     string `json:"actual_branch,omitempty"`
	Count            int    `json:"count,omitempty"`
	Reason           string `json:"reason,omitempty"`
	Remedy           string `json:"remedy,omitempty"`
	Warning          string `json:"warning,omitempty"`
}

// Marker returns NAME if the text's first word is [LANE=NAME], else "".
func Marker(text string) string {
	words := strings.Fields(strings.TrimPrefix(text, "\ufeff"))
	if len(words) == 0 {
		return ""
	}
	name, opened := strings.CutPrefix(words[0], "[LANE=")
	name, closed := strings.CutSuffix(name, "]")
	if !opened || !closed || checkName(name) != nil {
		return ""
	}
	return name
}

// Check asserts that a marker's lane, the directory dir and a branch belong together. An empty branch means the one at dir.
// For a directory outside any repository, a Repo that has only a LanesFile will do.
func (r *Repo) Check(name, dir, branch string) CheckResult {
	if name == "" {
		return CheckResult{Verdict: "missing_marker", Exit: MissingMarker, Reason: "no [LANE=NAME] marker was given",
			Remedy: "start the prompt with it, or pass --marker '[LANE=NAME]'"}
	}
	worktree, failure := r.worktreeOf(name)
	if worktree == "" {
		return failure
	}
	dir = files.Real(dir)
	if !r.isInWorktree(worktree, dir) {
		return CheckResult{Verdict: "cwd_mismatch", Exit: CwdMismatch, Lane: name, ActualCwd: dir, ExpectedWorktree: worktree,
			Reason: fmt.Sprintf("the lane %s is in %s, not in %s", name, worktree, dir), Remedy: "cd " + plain.Shell(worktree)}
	}
	if w, ok := git.Find(dir); ok && branch == "" {
		branch = w.Position().Branch
	}
	aligned := CheckResult{Verdict: "aligned", Lane: name, Cwd: dir, Branch: branch, Worktree: worktree}
	if branch == "" {
		aligned.Warning = "there is no branch here, so none was checked"
		return aligned
	}
	if wanted := r.wantedBranch(name, branch); wanted != "" {
		return CheckResult{Verdict: "branch_mismatch", Exit: BranchMismatch, Lane: name, ActualBranch: branch,
			Reason: fmt.Sprintf("the branch %s does not belong to the lane %s", branch, name), Remedy: "switch to " + wanted}
	}
	return aligned
}

// worktreeOf returns the lane's folder, by LANES.md first and then by git. If there is not exactly one, it returns "" and why.
func (r *Repo) worktreeOf(name string) (dir string, failure CheckResult) {
	listed, isListed := r.LanesFile.lane(name)
	l, exists := r.named(name)
	switch {
	case len(listed.Paths) > 1:
		return "", CheckResult{Verdict: "worktree_path_duplicate", Exit: PathDuplicate, Lane: name, Count: len(listed.Paths),
			Reason: fmt.Sprintf("the lane %s has %d worktree paths", name, len(listed.Paths)),
			Remedy: fmt.Sprintf("keep one, under line %d of %s", listed.Line, r.LanesFile.Path)}
	case len(listed.Paths) == 1:
		return listed.Paths[0], CheckResult{}
	case exists:
		return l.Dir, CheckResult{}
	case isListed:
		return "", CheckResult{Verdict: "worktree_path_missing", Exit: PathMissing, Lane: name,
			Reason: fmt.Sprintf("the lane %s has no worktree path", name),
			Remedy: fmt.Sprintf("add one under line %d of %s, or run `handoff lane add %s`", listed.Line, r.LanesFile.Path, name)}
	}
	return "", CheckResult{Verdict: "worktree_path_missing", Exit: PathMissing, Lane: name,
		Reason: "there is no lane " + name, Remedy: "see the lanes with `handoff lane list`"}
}

// isInWorktree reports whether dir lies in the worktree, and not in another lane inside it.
func (r *Repo) isInWorktree(worktree, dir string) bool {
	nearest, found := r.At(dir)
	inNestedLane := found && nearest.Dir != worktree && files.Within(worktree, nearest.Dir)
	return files.Within(worktree, dir) && !inNestedLane
}

// AcceptBranch lets Check accept a branch that the lane is on although it was made with another, because work that began
// there must go on there. The rules of LANES.md still hold.
func (r *Repo) AcceptBranch(name, branch string) {
	for i, l := range r.Lanes {
		if strings.EqualFold(l.Name, name) && l.Branch == branch {
			r.Lanes[i].record.Branch = branch
		}
	}
}

// wantedBranch returns "" if the lane may be on this branch, and otherwise describes the branch that it should be on.
func (r *Repo) wantedBranch(name, branch string) string {
	listed, isListed := r.LanesFile.lane(name)
	if !isListed {
		if l, _ := r.named(name); l.record.Branch != branch {
			return l.record.Branch
		}
		return ""
	}
	prefixes := []string{"lane/" + listed.Short + "/", "feature/lane-" + listed.Name + "/TASK-"}
	if listed.Name == Main {
		prefixes = append(prefixes, "lane/main/", "feature/TASK-")
	}
	hasPrefix := slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(branch, prefix) })
	if hasPrefix || slices.Contains([]string{"develop", "master", "main"}, branch) {
		return ""
	}
	return "a branch that starts with " + prefixes[0]
}
