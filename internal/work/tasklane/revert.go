package tasklane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/store"
)

// RevertOptions name the task to take back.
type RevertOptions struct {
	Root string
	Task *task.Task
	// Output gets what the set-up and the gate print. If it is nil, a failure holds the end of that.
	Output io.Writer
}

// RevertResult is a task's change that was taken back.
type RevertResult struct {
	// Commit is empty if somebody had taken the change back by hand.
	Commit string `json:"commit"`
	Onto   string `json:"onto"`
	// Already says that nothing was left to do.
	Already bool `json:"already"`
	// Later are the keys of the tasks that come after it, directly or through others.
	Later []string `json:"later"`
	// LandedSince are the keys of the other tasks that have landed on top of it.
	LandedSince []string `json:"landed_since"`
}

// Revert lands the reverse of a task's change through the gate, once. It pushes nothing.
func Revert(ctx context.Context, r *delivery.Request, opts RevertOptions) (RevertResult, error) {
	t := opts.Task
	hasLanded := t.State == task.Done && t.Commit != "" && t.Options != nil && t.Options.Land != task.LandNone
	if !hasLanded {
		return RevertResult{}, fault.Refuse("nothing of the task %s has landed, so there is nothing to take back", t.Key).
			WithHint("see where it stands with `handoff task show %s`", t.Key)
	}
	w, err := open(ctx, r, opts.Root, t)
	if err != nil {
		return RevertResult{}, err
	}
	all, err := task.All(r.DB, t.Scope)
	if err != nil {
		return RevertResult{}, fmt.Errorf("list the tasks: %w", err)
	}
	later := laterTasks(all, t.ID)
	if w.options.Land == task.LandPR && !w.repo.Contains(ctx, "refs/heads/"+w.options.Onto, t.Commit) {
		return RevertResult{}, fault.Refuse("%s does not have the pull request of the task %s yet", w.options.Onto, t.Key).
			WithHint("bring it up to date with `git pull`, and run the command again")
	}
	since, err := w.landedSince(ctx, opts.Root, all, later)
	if err != nil {
		return RevertResult{}, err
	}
	if opts.Output != nil && w.options.Gate != "" {
		fmt.Fprintf(opts.Output, "Trying the gate on %s without the task %s.\n", plain.Text(w.options.Onto), t.Key)
	}
	before, after := w.landedChange(ctx)
	landed, err := w.repo.Land(ctx, lane.Landing{
		Key: t.ID + "-revert", Name: t.Key, Method: lane.AsRevert, Before: before, Commit: after, Messages: revertMessages(t),
		Gates: lane.Gates{Gate: w.options.Gate, Tries: gateTries, Output: opts.Output},
	})
	if conflict, ok := errors.AsType[*lane.ConflictError](err); ok {
		inTheWay, err := w.landedSince(ctx, opts.Root, all, nil, conflict.Files...)
		if err != nil {
			return RevertResult{}, err
		}
		return RevertResult{}, w.refuseRevert(conflict, inTheWay, opts.Output)
	}
	if err != nil {
		return RevertResult{}, w.refuseRevert(err, later, opts.Output)
	}
	if err := w.recordRevert(landed.Commit); err != nil {
		return RevertResult{}, fmt.Errorf("record that the task %s was taken back: %w", t.Key, err)
	}
	return RevertResult{Commit: landed.Commit, Onto: landed.Base.Name, Already: landed.Already, Later: later, LandedSince: since}, nil
}

// recordRevert notes it on the task, once. The commit is empty if somebody took the change back by hand.
func (w *work) recordRevert(commit string) error {
	how := "by hand"
	if commit != "" {
		how = "with " + lane.ShortCommit(commit)
	}
	_, err := task.Update(w.request.DB, w.task.Scope, w.task.ID, func(_ store.Q, _ *task.Run, t *task.Task) error {
		if t.Reverted == "" {
			t.Reverted = "reverted " + how
			t.Note(task.EventReverted, how, w.request.Now())
		}
		return nil
	})
	return err
}

// landedSince returns the keys of the tasks that the branch has on top of this one, but for those that are named already.
// With files, it returns only those that changed one of them.
func (w *work) landedSince(ctx context.Context, root string, all []*task.Task, named []string, files ...string) ([]string, error) {
	tip, err := w.repo.Integration(ctx)
	if err != nil {
		return nil, err
	}
	args := []string{"rev-list", w.task.Commit + ".." + tip.Commit}
	if len(files) > 0 {
		args = append(args, "--first-parent") // A task's merge then counts as changing all that it brought.
	}
	args = append(args, "--")
	for _, file := range files {
		args = append(args, ":(literal)"+file)
	}
	out, err := git.Repo{Dir: root}.Run(ctx, args...)
	if err != nil {
		return nil, fmt.Errorf("list the later commits: %w", err)
	}
	commits, keys := strings.Fields(out), []string{}
	for _, t := range all {
		if t.Reverted == "" && slices.Contains(commits, t.Commit) && !slices.Contains(named, t.Key) {
			keys = append(keys, t.Key)
		}
	}
	return keys, nil
}

// refuseRevert says why a task was not taken back. later has the tasks that may be the cause.
func (w *work) refuseRevert(err error, later []string, shown io.Writer) error {
	key := w.task.Key
	if inTheWay, ok := errors.AsType[*lane.InTheWayError](err); ok {
		return fault.Refuse("the task %s was not taken back: %w", key, err).
			WithHint("commit that or run `%s`, and run the command again", commandToClear(inTheWay))
	}
	hint := fmt.Sprintf("have an agent do it with `handoff do 'Take back commit %s'`", lane.ShortCommit(w.task.Commit))
	if len(later) > 0 {
		hint = "first take back what came after it (" + lane.Abbreviate(later) + "), or " + hint
	}
	if failed, ok := errors.AsType[*lane.FailedError](err); ok {
		return fault.Refuse("the task %s was not taken back: without it, %s", key, describeFailure(failed, shown)).WithHint("%s", hint)
	}
	if conflict, ok := errors.AsType[*lane.ConflictError](err); ok {
		return fault.Refuse("the task %s was not taken back, since later commits change the same lines of: %s",
			key, lane.Abbreviate(conflict.Files)).WithHint("%s", hint)
	}
	return err
}

// laterTasks returns the keys of the tasks that come after one, in the order of all. Cancelled and reverted ones are left out.
func laterTasks(all []*task.Task, id string) []string {
	isLater := map[string]bool{}
	followsIt := func(earlier string) bool { return earlier == id || isLater[earlier] }
	for grew := true; grew; {
		grew = false
		for _, t := range all {
			if !isLater[t.ID] && slices.ContainsFunc(t.After, followsIt) {
				isLater[t.ID], grew = true, true
			}
		}
	}
	keys := []string{}
	for _, t := range all {
		if isLater[t.ID] && t.State != task.Cancelled && t.Reverted == "" {
			keys = append(keys, t.Key)
		}
	}
	return keys
}
