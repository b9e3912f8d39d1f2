package tasklane

import (
	"context"
	"errors"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/platform/plain"
)

// Check takes task.StepCheck. Checked has a commit only if the person could approve that as it is.
func Check(ctx context.Context, r *delivery.Request, job task.Job) (task.Outcome, error) {
	w, err := openJob(ctx, r, job)
	if err != nil {
		return task.Outcome{}, err
	}
	l, err := w.lane(ctx)
	if err != nil {
		return task.Outcome{}, err
	}
	l, refusal, err := w.commit(ctx, l)
	if err != nil || refusal.Result != task.Succeeded {
		return refusal, err
	}
	base, err := w.ownBase(ctx, l.Head)
	if err != nil {
		return task.Outcome{}, err
	}
	c, err := readChange(ctx, w.repo.Root, base, l.Head)
	if err != nil {
		return task.Outcome{}, err
	}
	unfit := task.Checked{Tree: c.tree, Base: base}
	if len(c.paths) == 0 {
		return withChecked(rejected("the hand-back changes nothing\nNo file differs from %s. Files that git ignores do not count.",
			lane.ShortCommit(base)), unfit), nil
	}
	if len(c.marked) > 0 {
		return withChecked(rejected("%v", &lane.MarkersError{Files: c.marked}), unfit), nil
	}
	checked := task.Checked{
		Commit: l.Head, Tree: c.tree, Base: base, Added: c.added, Removed: c.removed,
		Protected: protectedAmong(c.paths, w.options.Protected, projectIn(w.repo.Root, job.Run.Root)), DeletedTests: c.deletedTests,
	}
	if w.task.IsSameWork(checked) {
		checked.Gate = w.task.Checked.Gate
		return task.Outcome{Checked: checked}, nil
	}
	return w.gate(ctx, l, checked)
}

func withChecked(o task.Outcome, checked task.Checked) task.Outcome {
	o.Checked = checked
	return o
}

// commit commits the lane's work. The outcome is a success unless the worker or the person has to mend something first.
func (w *work) commit(ctx context.Context, l lane.Lane) (lane.Lane, task.Outcome, error) {
	t := w.task
	isOnTarget := l.Branch != "" && l.Branch == w.options.Onto
	sharesTarget := t.Borrowed && isOnTarget
	if l.Name == lane.Main || sharesTarget {
		return l, blocked("handoff task cancel "+t.Key, "its agent works in %s, where handoff commits nothing", l.Dir), nil
	}
	if operation := l.Operation(); operation != "" && operation != "merge" {
		return l, rejected("the lane is in the middle of a %s\nFinish or abort that first.", operation), nil
	}
	if !t.Borrowed && l.Branch != l.MadeWith() {
		return l, rejected("the lane has left its branch %s\nBring your work back to that branch.", l.MadeWith()), nil
	}
	l, err := w.repo.CommitWork(ctx, l, workMessages(t, l.Merging() != "", w.options.Onto))
	if _, marked := errors.AsType[*lane.MarkersError](err); marked {
		return l, rejected("%v\n%s", err, howToResolve), nil
	}
	failed, isFailed := errors.AsType[*lane.FailedError](err)
	switch {
	case !isFailed:
		return l, task.Outcome{}, err
	case failed.What == lane.MessageHook:
		return l, rejected("%v\nThe first line of your report becomes the commit's message: make it one that the hook accepts.", err), nil
	}
	return l, rejected("%v", err), nil
}

// ownBase returns the commit against which head shows the task's own change, whatever has been merged into it since.
func (w *work) ownBase(ctx context.Context, head string) (string, error) {
	onto := w.options.Onto
	if onto == "" {
		base, err := w.repo.Integration(ctx)
		if err != nil {
			return "", err
		}
		onto = base.Name
	}
	local, remote, err := w.repo.Tips(ctx, onto)
	if err != nil {
		return "", err
	}
	var others []string
	// All that a borrowed lane holds would land with the task, so all of it is to be reviewed.
	if !w.task.Borrowed || w.options.Land == task.LandNone {
		others = append(others, w.task.Lane.Base)
	}
	if w.options.Land == task.LandPR && len(remote) > 0 {
		others = append(others, remote...)
	} else if local != "" {
		others = append(others, local)
	}
	return w.repo.OwnBase(ctx, w.task.Key, head, others...)
}

// gate runs the gate and the check on the commit in checked. They run in the lane, which has its caches. If its files
// have changed by the end, the result says nothing of the commit, so they run again in a worktree of their own.
func (w *work) gate(ctx context.Context, l lane.Lane, checked task.Checked) (task.Outcome, error) {
	gates := w.gates()
	result, err := w.repo.RunGates(ctx, l, gates, true)
	if err == nil && !gates.IsEmpty() {
		var changed bool
		if changed, err = w.repo.HasUncommittedWork(ctx, l); changed {
			err = w.repo.Try(ctx, l.Name, checked.Commit, gates)
		}
	}
	if failed, ok := errors.AsType[*lane.FailedError](err); ok {
		checked.Gate = failed.Summary()
		return withChecked(rejected("%s", w.withNotices(failed.Error())), checked), nil
	}
	checked.Gate = describePassed(gates, result.Retried)
	return task.Outcome{Checked: checked}, err
}

// describePassed says in one line which commands have passed.
func describePassed(gates lane.Gates, retried bool) string {
	var passed []string
	if gates.Gate != "" {
		passed = append(passed, "the gate `"+plain.Line(gates.Gate, 200)+"`")
	}
	if gates.Check != "" {
		passed = append(passed, "the check `"+plain.Line(gates.Check, 200)+"`")
	}
	switch {
	case len(passed) == 0:
		return "there is no gate"
	case retried:
		return strings.Join(passed, " and ") + " passed, at the second try"
	}
	return strings.Join(passed, " and ") + " passed"
}
