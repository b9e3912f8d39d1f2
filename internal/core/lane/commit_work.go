package lane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// MarkersError names the files that still have conflict markers.
type MarkersError struct{ Files []string }

func (e *MarkersError) Error() string {
	return "there are still conflict markers in: " + Abbreviate(e.Files)
}

// MessageHook is the What of a FailedError for a commit's message that git's hook has refused.
const MessageHook = "commit-msg hook"

// Operation names what git is in the middle of in the lane, such as a rebase, or is "".
func (l Lane) Operation() string { return l.operation() }

// Merging returns the commit that is being merged into the lane, or "".
func (l Lane) Merging() string {
	data, _ := os.ReadFile(filepath.Join(l.gitDir, "MERGE_HEAD")) // Most of the time there is no such file.
	commit, _, _ := strings.Cut(string(data), "\n")
	return commit
}

// CommitWork commits all the work in the lane, concludes a merge, and returns the lane as it then is. It leaves out ignored
// files, handoff's own, and what the set-up and the gate have made. The first message that the hooks accept is used.
// A hook's refusal is a FailedError, and a conflict that is not resolved is a MarkersError.
func (r *Repo) CommitWork(ctx context.Context, l Lane, messages []string) (Lane, error) {
	if err := r.checkComplete(l); err != nil {
		return l, err
	}
	if err := r.Recover(ctx, l); err != nil {
		return l, err
	}
	if err := r.checkMarkers(ctx, l); err != nil {
		return l, err
	}
	staged, err := r.stageWork(ctx, l)
	if err != nil || !staged {
		return l, err
	}
	// The hooks are the main worktree's, so that a lane cannot change what checks it.
	hooks, err := r.mainHooks(ctx)
	if err != nil {
		return l, err
	}
	w := git.Worktree{Root: l.Dir, GitDir: l.gitDir}
	if l.Head, err = r.commitStaged(ctx, w, hooks, messages, "pre-commit"); err != nil {
		return l, gitRefusal(err, "git cannot commit in the lane %s", l.Name)
	}
	_ = hooks.Run(ctx, r.git(l.Dir).Repo, "post-commit") // As with git, this hook cannot fail the commit.
	return l, nil
}

// workIn lists the uncommitted files that a commit of the lane's work takes.
func workIn(l Lane, c Changes) []string {
	made := readOutput(l)
	untracked := setOf(c.untracked)
	return slices.DeleteFunc(c.authored(), func(file string) bool {
		_, isMade := made[file]
		isOutput := isMade && untracked[file]
		return isOutput || isNestedRepository(file)
	})
}

// HasUncommittedWork reports whether CommitWork would find anything.
func (r *Repo) HasUncommittedWork(ctx context.Context, l Lane) (bool, error) {
	changes, err := r.Changes(ctx, l)
	return len(workIn(l, changes)) > 0, err
}

// stageWork makes the index hold the lane's work and nothing else. It reports whether there is anything to commit.
func (r *Repo) stageWork(ctx context.Context, l Lane) (bool, error) {
	r.clearLaneLocks(ctx, l)
	finishKilledWatch(l)
	changes, err := r.Changes(ctx, l)
	if err != nil {
		return false, err
	}
	g, work, merging := r.git(l.Dir).withoutHooks(), workIn(l, changes), l.Merging() != ""
	var unwanted []string
	// What a merge has staged comes from the other side, and stays.
	if !merging && len(changes.staged) > 0 {
		ignored, err := g.findIgnored(ctx, changes.added)
		if err != nil {
			return false, unreadable(err, l)
		}
		unwanted = slices.Concat(within(changes.added, ignored), within(changes.staged, setOf(changes.Ours)))
	}
	if len(unwanted) > 0 {
		if err := g.unstage(ctx, unwanted); err != nil {
			return false, gitRefusal(err, "git cannot unstage %s", Abbreviate(unwanted))
		}
	}
	if work = without(work, setOf(unwanted)); len(work) == 0 {
		return merging, nil
	}
	if err := g.stage(ctx, work); err != nil {
		return false, gitRefusal(err, "git cannot stage the work in the lane %s", l.Name)
	}
	// An edit that was staged and then undone on disk is no change.
	return merging || len(changes.staged) == 0 || g.hasStaged(ctx), nil
}

// CountMarkers counts the lines of a text that open, divide and close a conflict.
func CountMarkers(text string) (open, divide, end int) {
	for line := range strings.Lines(text) {
		switch first, _, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " "); first {
		case "<<<<<<<":
			open++
		case "=======", "|||||||":
			divide++
		case ">>>>>>>":
			end++
		}
	}
	return open, divide, end
}

// checkMarkers refuses a file in conflict that has more lines like markers than its two sides had.
func (r *Repo) checkMarkers(ctx context.Context, l Lane) error {
	count := func(text string) int {
		open, divide, end := CountMarkers(text)
		return open + divide + end
	}
	read := func(file string) string {
		text, _ := files.ReadText(filepath.Join(l.Dir, file)) // A deleted file has no markers.
		return text
	}
	var marked []string
	for _, file := range r.StartOf(l).Conflicts {
		if open, _, end := CountMarkers(read(file)); open+end > 0 {
			marked = append(marked, file)
		}
	}
	if theirs := l.Merging(); theirs != "" {
		g := r.git(l.Dir).withoutHooks()
		unmerged, err := g.Conflicts(ctx)
		if err != nil {
			return unreadable(err, l)
		}
		for _, file := range unmerged {
			found := count(read(file))
			if found > 0 && found > count(string(g.content(ctx, l.Head, file)))+count(string(g.content(ctx, theirs, file))) {
				marked = append(marked, file)
			}
		}
	}
	if len(marked) > 0 {
		return &MarkersError{Files: sortedUnique(marked)}
	}
	return nil
}

// commitStaged runs the named hooks and those for the message, commits the index, and returns the commit.
// It runs the hooks itself, so that their refusal, a FailedError, can be told from a failure of git.
func (r *Repo) commitStaged(ctx context.Context, w git.Worktree, hooks git.Hooks, messages []string, checks ...string) (string, error) {
	g, file := r.git(w.Root), filepath.Join(w.GitDir, "COMMIT_EDITMSG")
	for _, name := range checks {
		if err := runCheck(ctx, hooks, g, name); err != nil {
			return "", hookFailure(err)
		}
	}
	var refusal error
	for _, message := range messages {
		if err := os.WriteFile(file, []byte(message+"\n"), 0o644); err != nil {
			return "", fmt.Errorf("write the commit's message: %w", err)
		}
		if err := runCheck(ctx, hooks, g, "prepare-commit-msg", file, "message"); err != nil {
			return "", hookFailure(err)
		}
		if refusal = runCheck(ctx, hooks, g, "commit-msg", file); refusal == nil {
			break
		}
	}
	if refusal != nil {
		return "", hookFailure(refusal)
	}
	// Git's upkeep would go on in the background, in a worktree that is soon removed.
	_, err := g.withSettings(noHooks, "maintenance.auto=false").run(context.WithoutCancel(ctx),
		"commit", "--quiet", "--no-verify", "--allow-empty", "--cleanup=whitespace", "--file", file)
	if err != nil {
		return "", err
	}
	return g.run(ctx, "rev-parse", "HEAD")
}

// hookFailure turns a hook's refusal into a FailedError, and passes other errors through.
func hookFailure(err error) error {
	refused, ok := errors.AsType[*hookError](err)
	if !ok {
		return err
	}
	return &FailedError{What: refused.name + " hook", Outcome: Outcome{Exit: refused.exit, Tail: refused.tail()}}
}
