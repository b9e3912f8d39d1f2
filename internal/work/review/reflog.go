package review

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/platform/git"
)

// reflogEntry is one move of a ref.
type reflogEntry struct {
	to, how string
	at      int64 // The time is in Unix seconds.
}

// readReflog returns a ref's latest moves, the newest first.
func readReflog(ctx context.Context, repo git.Repo, ref string) ([]reflogEntry, error) {
	log, err := repo.Run(ctx, "log", "--walk-reflogs", "-1000", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", ref, "--")
	return parseReflog(log), err
}

// parseReflog reads lines of the form "COMMIT REF@{TIME} HOW".
func parseReflog(log string) []reflogEntry {
	var entries []reflogEntry
	for line := range strings.Lines(log) {
		to, rest, _ := strings.Cut(line, " ")
		name, how, _ := strings.Cut(rest, "} ")
		at, _ := strconv.ParseInt(name[strings.LastIndexByte(name, '{')+1:], 10, 64) // An entry without a time counts as old.
		entries = append(entries, reflogEntry{to: to, how: how, at: at})
	}
	return entries
}

func (e reflogEntry) isBy(commands ...string) bool {
	return slices.ContainsFunc(commands, func(command string) bool { return strings.HasPrefix(e.how, command) })
}

// madeCommit reports whether the move made the commit that it went to.
func (e reflogEntry) madeCommit() bool {
	command, _, _ := strings.Cut(e.how, ": ")
	rebaseSteps := []string{"(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)"}
	isRebaseStep := slices.ContainsFunc(rebaseSteps, func(step string) bool { return strings.HasSuffix(command, step) })
	return isRebaseStep || e.isBy("commit", "cherry-pick", "revert", "am:")
}

// isPull reports whether the move only took in what a remote has.
func (e reflogEntry) isPull() bool {
	return e.isBy("pull", "merge origin/", "merge upstream/", "merge refs/remotes/", "merge FETCH_HEAD", "merge @{u")
}

// mayLandWork reports whether the move is of a kind that brings another branch's commits.
func (e reflogEntry) mayLandWork() bool {
	return e.isBy("merge", "commit (merge)", "branch", "push", "fetch")
}
