package task

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/platform/plain"
)

// Finish applies what came of a step. It changes nothing if the task has meanwhile dropped that step.
func Finish(run *Run, t *Task, step Step, o Outcome, now time.Time) {
	if !t.HasStep(step) {
		return
	}
	step, t.Step = *t.Step, nil
	if step.Kind == StepLaunch && !t.IsWith(step.Role) {
		if o.Result == Succeeded {
			t.afterLaunch(step, now)
		}
		return
	}
	if o.Result == Errored {
		t.afterError(run, step, o, now)
		return
	}
	t.Failures = 0
	t.Passed = append(t.Passed, o.Passed...)
	switch {
	case step.Kind == StepCleanUp:
		t.close(o.Text, now)
	case o.Result == Blocked:
		t.stick(run, Why{Cause: Cause(step.Kind), Text: o.Text, Command: o.Command}, now)
	case o.Result == Postponed:
		t.postpone(o, now)
	case step.Kind == StepCheck:
		t.afterCheck(run, o, now)
	case o.Result == Succeeded:
		t.afterSuccess(run, step, o, now)
	case o.Result == Conflicted:
		t.Note(EventConflict, o.Text, now)
		t.giveToWorker(Message{Kind: Conflict, Text: o.Text})
	case o.Result == Merged:
		t.Note(EventMerged, o.Text, now)
		t.LastTree = "" // The same tree may now have other parents, which have to be pushed.
		t.enter(StageCheck)
	case o.Result == Commented:
		t.Note(EventChanges, o.Text, now)
		t.sendBack(run, Message{Kind: PullFeedback, Text: o.Text}, "its pull request needs more work", now)
	default:
		t.afterRejection(run, o, now)
	}
}

// IsWith reports whether the task now waits for the agent in this role.
func (t *Task) IsWith(role Role) bool {
	if role == Reviewer {
		return t.State == InReview && t.Stage == StageReview
	}
	return t.State == Working && t.Stage == StageWork
}

// afterError has a step tried again after a pause, a few times.
func (t *Task) afterError(run *Run, step Step, o Outcome, now time.Time) {
	t.Failures++
	text := fmt.Sprintf("could not %s: %s", step.Kind, o.Text)
	t.Note(EventError, text, now)
	switch {
	case t.Failures < maxFailures:
		t.NotBefore = now.Add(time.Duration(t.Failures) * time.Second)
	case step.Kind == StepCleanUp:
		t.close(text, now)
	default:
		t.stick(run, Why{Cause: Cause(step.Kind), Text: plain.Line(text, 400)}, now)
	}
}

func (t *Task) close(remark string, now time.Time) {
	t.Stage, t.Why = StageClosed, Why{Text: remark}
	t.Worker.Filled, t.Reviewer.Filled = t.Borrowed, false
	t.Note(EventClosed, remark, now)
}

// postpone frees the job of a task that waits for the person, so that the others go on.
func (t *Task) postpone(o Outcome, now time.Time) {
	why := Why{Text: o.Text, Command: o.Command}
	if o.Command != "" {
		why.Cause = CauseInTheWay
		t.HasJob = t.HasJob && t.Stage.needsJob()
		if why != t.Why {
			t.Note(EventAwaits, why.String(), now)
		}
	}
	t.Why, t.NotBefore = why, now.Add(max(o.RetryIn, time.Second))
}

func (t *Task) afterSuccess(run *Run, step Step, o Outcome, now time.Time) {
	switch step.Kind {
	case StepMakeLane:
		t.Lane = o.Lane
		if o.Text != "" { // The work that it builds on conflicts.
			t.Worker.Unsent = append(t.Worker.Unsent, Message{Kind: Conflict, Text: o.Text})
		}
		t.enter(StageWork)
	case StepLaunch:
		t.afterLaunch(step, now)
	case StepTell:
		seat := t.Seat(step.Role)
		if len(seat.Unsent) > 0 {
			seat.Unsent = seat.Unsent[1:]
		}
	case StepPublish:
		kind := EventPull
		if o.PR == t.PR {
			kind = EventPushed
		}
		t.PR, t.Reopen = o.PR, false
		t.enter(StagePull)
		if !o.Unpushed {
			t.Published = t.Checked.Tree
			t.Note(kind, o.PR, now)
		}
	case StepLand, StepFollowPull:
		t.succeed(run, o.Commit, now)
	}
}

func (t *Task) afterLaunch(step Step, now time.Time) {
	seat := t.Seat(step.Role)
	seat.Client, seat.Filled, seat.LastLaunch = step.Client, !step.Unwanted, step.Launch
	seat.TakenOver = false
	if step.Role == Worker && step.Launch != Resume {
		t.Attempts++
	}
	t.Note(EventLaunched, fmt.Sprintf("%s on %s (%s)", seat.Name, ClientName(step.Client), step.Launch), now)
	if !t.IsWith(step.Role) {
		return
	}
	// A new session needs the task before any news of it, and a resumed one needs something to wake it.
	hasTaskComing := slices.ContainsFunc(seat.Unsent, func(m Message) bool { return m.Kind == Assignment || m.Kind == GoOn })
	needsTask := step.Launch != Resume && !hasTaskComing
	if needsTask || len(seat.Unsent) == 0 {
		seat.Unsent = slices.Insert(seat.Unsent, 0, Message{Kind: GoOn})
	}
}

func (t *Task) afterCheck(run *Run, o Outcome, now time.Time) {
	if t.IsSameWork(o.Checked) {
		t.afterSameTree(run, now)
		return
	}
	t.Checked, t.LastTree, t.Approval = o.Checked, o.Checked.Tree, Approval{}
	if o.Result != Succeeded {
		t.afterRejection(run, o, now)
		return
	}
	t.Note(EventPassed, o.Checked.Gate, now)
	t.seekApproval(run, now)
}

// IsSameWork reports whether a hand-back holds what the last one did. The same tree on a newer base is a resolved conflict.
func (t *Task) IsSameWork(c Checked) bool {
	return c.Tree != "" && c.Tree == t.LastTree && c.Base == t.Checked.Base
}

// afterSameTree stops a loop that is getting nowhere. A comment on a pull request may rightly need no change.
func (t *Task) afterSameTree(run *Run, now time.Time) {
	if t.PR != "" && t.Published == t.LastTree {
		t.enter(StagePull)
		return
	}
	t.enter(StageWork)
	t.stick(run, Why{Cause: CauseSameTree, Text: "its worker handed back the same tree twice"}, now)
}

// afterRejection returns failed work to its worker. The first line of the outcome's text says what failed.
func (t *Task) afterRejection(run *Run, o Outcome, now time.Time) {
	t.Note(EventFailed, o.Text, now)
	problem, _, _ := strings.Cut(o.Text, "\n")
	t.sendBack(run, Message{Kind: Failure, Text: o.Text}, plain.Line(problem, 200), now)
}
