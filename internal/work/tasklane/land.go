package tasklane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/platform/plain"
)

// A landing that is held up is tried again after these pauses. The longer one is for a try that costs a run of the gate.
const (
	shortWait = 3 * time.Second
	longWait  = time.Minute
)

const howToResolve = "Edit each file so that it keeps what both sides mean and has no conflict marker left. " +
	"A file without markers is binary, or one side has deleted it: keep, replace or delete it. You need no git command."

// Land takes task.StepLand.
func Land(ctx context.Context, r *delivery.Request, job task.Job) (task.Outcome, error) {
	w, err := openJob(ctx, r, job)
	if err != nil {
		return task.Outcome{}, err
	}
	t := w.task
	landing := lane.Landing{
		Key: t.ID, Name: cmp.Or(t.Lane.Name, t.Key), Commit: t.Checked.Commit, Gates: w.gates(),
		Messages: landingMessages(t, w.options.Onto),
	}
	if w.options.Land == task.LandSquash {
		landing.Method = lane.AsSquash
	}
	landed, err := w.repo.Land(ctx, landing)
	if err != nil {
		return w.afterRefusal(ctx, landed.Base, err)
	}
	return task.Outcome{Commit: landed.Commit, Text: w.withNotices("")}, nil
}

// afterRefusal says who has to do what about a landing that did not go through.
func (w *work) afterRefusal(ctx context.Context, base lane.Branch, refusal error) (task.Outcome, error) {
	if errors.Is(refusal, lane.ErrMoved) {
		return task.Outcome{Result: task.Postponed, Text: base.Name + " moved while the gate ran, so it is merged again"}, nil
	}
	if inTheWay, ok := errors.AsType[*lane.InTheWayError](refusal); ok {
		outcome := task.Outcome{Result: task.Postponed, Text: inTheWay.Error(), Command: commandToClear(inTheWay), RetryIn: shortWait}
		if inTheWay.Late {
			outcome.RetryIn = longWait
		}
		return outcome, nil
	}
	if _, conflicts := errors.AsType[*lane.ConflictError](refusal); conflicts {
		return w.mergeIntoLane(ctx, base)
	}
	failed, ok := errors.AsType[*lane.FailedError](refusal)
	if !ok {
		if outcome, stopped := w.untrusted(); stopped {
			return outcome, nil
		}
		return task.Outcome{}, refusal
	}
	// The worker can only mend what it can see, so its lane gets the tree that failed.
	merged, err := w.mergeIntoLane(ctx, base)
	if err != nil || merged.Result != task.Conflicted {
		return merged, err
	}
	problem, _, _ := strings.Cut(refusal.Error(), "\n")
	return rejected("merged with %s, %s\n%s\n\n%s", base.Name, problem, failed.Tail, merged.Text), nil
}

// commandToClear returns a command that gets a person's work out of the way and loses none of it.
func commandToClear(e *lane.InTheWayError) string {
	const mostNamed = 5
	command := []string{"git", "-C", e.Dir}
	switch {
	case e.Operation != "":
		command = append(command, "status")
	case len(e.Files) > mostNamed:
		command = append(command, "stash", "push", "--include-untracked")
	default:
		command = append(append(command, "stash", "push", "--all", "--"), e.Files...)
	}
	return plain.Shell(command...)
}

// MergeIn merges a commit into the files of the task's lane, and the next check concludes that merge.
// The outcome is a success unless it conflicts, or the lane's own work cannot be committed first.
func MergeIn(ctx context.Context, r *delivery.Request, job task.Job, other lane.Branch) (task.Outcome, error) {
	w, err := openJob(ctx, r, job)
	if err != nil {
		return task.Outcome{}, err
	}
	return w.mergeIn(ctx, other)
}

// mergeIntoLane merges the task's branch into its lane, for the worker to finish also if git could merge every file.
func (w *work) mergeIntoLane(ctx context.Context, base lane.Branch) (task.Outcome, error) {
	outcome, err := w.mergeIn(ctx, base)
	if err != nil || outcome.Result != task.Succeeded {
		return outcome, err
	}
	text := fmt.Sprintf("Your lane now has all that has landed on %s. Check that your work holds with it.", base.Name)
	return task.Outcome{Result: task.Conflicted, Text: w.withNotices(text)}, nil
}

func (w *work) mergeIn(ctx context.Context, other lane.Branch) (task.Outcome, error) {
	l, err := w.lane(ctx)
	if err != nil {
		return task.Outcome{}, err
	}
	if l.Merging() == "" {
		var refusal task.Outcome
		if l, refusal, err = w.commit(ctx, l); err != nil || refusal.Result != task.Succeeded {
			return refusal, err
		}
	}
	conflicts, err := w.repo.MergeForAgent(ctx, l, other.Commit)
	if err != nil || len(conflicts) == 0 {
		return task.Outcome{}, err
	}
	text := fmt.Sprintf("Your work conflicts with %s in:\n%s%s", other.Name, listFiles(conflicts), howToResolve)
	return task.Outcome{Result: task.Conflicted, Text: w.withNotices(text)}, nil
}

// listFiles puts each name on a line of its own.
func listFiles(names []string) string {
	const mostListed = 50
	var list strings.Builder
	for _, name := range names[:min(len(names), mostListed)] {
		list.WriteString("- " + plain.Line(name, 300) + "\n")
	}
	if len(names) > mostListed {
		fmt.Fprintf(&list, "- and %d more, which `git status` lists\n", len(names)-mostListed)
	}
	return list.String()
}
