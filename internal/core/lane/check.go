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

// CheckResult is the result of a check. Its JSON has the old script's keys.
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
	if name, closed := strings.CutSuffix(name, "]"); opened && closed && checkName(name) == nil {
		return name
	}
	return ""
}

// Check asserts that a marker's lane, the directory dir and a branch belong together. An empty branch means the one at dir.
// A Set with only a Register will do, for a directory outside any repository.
func (r *Repo) Check(name, dir, branch string) CheckResult {
	if name == "" {
		return CheckResult{Verdict: "missing_marker", Exit: MissingMarker, Reason: "no [LANE=NAME] marker was given",
			Remedy: "start the prompt with it, or pass --marker '[LANE=NAME]'"}
	}
	listed, isListed := r.LanesFile.lane(name)
	l, isLane := r.named(name)
	switch {
	case isListed && len(listed.Paths) > 1:
		return CheckResult{Verdict: "worktree_path_duplicate", Exit: PathDuplicate, Lane: name, Count: len(listed.Paths),
			Reason: fmt.Sprintf("the lane %s has %d worktree paths", name, len(listed.Paths)), Remedy: fmt.Sprintf("keep one, under line %d of %s", listed.Line, r.LanesFile.Path)}
	case isListed && len(listed.Paths) == 1:
		l.Dir = listed.Paths[0]
	case isListed && !isLane:
		return CheckResult{Verdict: "worktree_path_missing", Exit: PathMissing, Lane: name, Reason: fmt.Sprintf("the lane %s has no worktree path", name),
			Remedy: fmt.Sprintf("add one under line %d of %s, or run `handoff lane add %s`", listed.Line, r.LanesFile.Path, name)}
	case !isLane:
		return CheckResult{Verdict: "worktree_path_missing", Exit: PathMissing, Lane: name, Reason: "there is no lane " + name, Remedy: "see the lanes with `handoff lane list`"}
	}
	dir = files.Real(dir)
	here, found := r.At(dir)
	// Another lane may lie in a folder of this one.
	if !files.Within(l.Dir, dir) || found && here.Dir != l.Dir && files.Within(l.Dir, here.Dir) {
		return CheckResult{Verdict: "cwd_mismatch", Exit: CwdMismatch, Lane: name, ActualCwd: dir, ExpectedWorktree: l.Dir,
			Reason: fmt.Sprintf("the lane %s is in %s, not in %s", name, l.Dir, dir), Remedy: "cd " + plain.Shell(l.Dir)}
	}
	if w, ok := git.Find(dir); ok && branch == "" {
		branch = w.Position().Branch
	}
	v := CheckResult{Verdict: "aligned", Lane: name, Cwd: dir, Branch: branch, Worktree: l.Dir}
	want := ""
	switch {
	case branch == "":
		v.Warning = "there is no branch here, so none was checked"
	case isListed:
		want = wantedBranch(listed, branch)
	case l.record.Branch != "" && l.record.Branch != branch:
		want = l.record.Branch
	}
	if want != "" {
		return CheckResult{Verdict: "branch_mismatch", Exit: BranchMismatch, Lane: name, ActualBranch: branch,
			Reason: fmt.Sprintf("the branch %s does not belong to the lane %s", branch, name), Remedy: "switch to " + want}
	}
	return v
}

// AcceptBranch lets Check accept a branch that the lane is on, although it was made with another: work that began there must go on there.
// The rules of LANES.md still hold.
func (r *Repo) AcceptBranch(name, branch string) {
	for i, l := range r.Lanes {
		if strings.EqualFold(l.Name, name) && l.Branch == branch {
			r.Lanes[i].record.Branch = branch
		}
	}
}

// wantedBranch describes the branches of a listed lane if this is none of them, else it is "".
func wantedBranch(l ListedLane, branch string) string {
	prefixes := []string{"lane/" + l.Short + "/", "feature/lane-" + l.Name + "/TASK-"}
	if l.Name == Main {
		prefixes = append(prefixes, "lane/main/", "feature/TASK-")
	}
	if slices.Contains([]string{"develop", "master", "main"}, branch) || slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(branch, p) }) {
		return ""
	}
	return "a branch that starts with " + prefixes[0]
}
