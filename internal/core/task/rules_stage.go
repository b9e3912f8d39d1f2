package task

import (
	"fmt"
	"time"
)

// The limits after which a task is stuck, and after which a run starts nothing new.
const (
	maxReminders = 2
	maxDeaths    = 3
	maxFailures  = 3
	maxStreak    = 3
)

// needsJob reports whether a task must hold one of the run's jobs to be in this stage.
func (s Stage) needsJob() bool {
	return s == StageNew || s == StageLane || s == StageWork || s == StageCheck || s == StageReview
}

// state returns the state of an open task in this stage that is not stuck.
func (s Stage) state() State {
	switch s {
	case StageReview, StageApproval:
		return InReview
	case StageLand, StagePull:
		return Landing
	}
	return Working
}

// enter moves an open task to a stage, and drops the step of the last one.
func (t *Task) enter(stage Stage) {
	t.Stage, t.State, t.Why = stage, stage.state(), Why{}
	t.Failures, t.NotBefore = 0, time.Time{}
	t.dropStep()
	if stage == StageApproval || stage == StagePull {
		t.HasJob = false // These can last for days.
	}
	if stage.needsJob() && !t.HasJob {
		t.State = Ready
	}
}

// dropStep forgets the step under way. A launch is always seen through, or the seat could be left with two sessions.
func (t *Task) dropStep() {
	if !isLaunching(t) {
		t.Step = nil
	}
}

func isLaunching(t *Task) bool { return t.Step != nil && t.Step.Kind == StepLaunch }

// end makes the task done or cancelled.
func (t *Task) end(state State) {
	started := t.Stage != StageNew
	t.enter(StageCleanUp)
	if !started {
		t.Stage = StageClosed
	}
	t.State, t.HasJob = state, false
}

func (t *Task) succeed(run *Run, commit string, now time.Time) {
	t.end(Done)
	t.Commit = commit
	t.Note(EventDone, commit, now)
	if run.Streak.Count < maxStreak {
		run.Streak = Streak{}
	}
}

// stick makes the task stuck, and counts that towards the run's streak. Without a command of its own, a retry frees it.
func (t *Task) stick(run *Run, why Why, now time.Time) {
	if why.Command == "" {
		why.Command = "handoff task retry " + t.Key
	}
	t.State, t.Why, t.HasJob = Stuck, why, false
	t.dropStep()
	t.Note(EventStuck, why.String(), now)

	isFailure := why.Cause != CauseBudget && why.Cause != CauseApproval
	if !isFailure || run.Streak.Count >= maxStreak {
		return
	}
	if run.Streak.Cause != why.Cause {
		run.Streak = Streak{Cause: why.Cause}
	}
	run.Streak.Count++
}

// sendBack gives the task to its worker again, unless it has had all its rounds. problem says in a few words what was wrong.
func (t *Task) sendBack(run *Run, m Message, problem string, now time.Time) {
	t.giveToWorker(m)
	rounds := t.Rounds - t.RoundsAtRetry
	if limit := t.Options.MaxRounds; limit > 0 && rounds >= limit {
		t.stick(run, Why{Cause: CauseRounds, Text: fmt.Sprintf("hand-back %d was its last: %s", t.Rounds, problem)}, now)
	}
}

func (t *Task) giveToWorker(m Message) {
	t.enter(StageWork)
	t.Worker.Unsent = append(t.Worker.Unsent, m)
	t.Worker.Reminders = 0
	t.Resolving = m.Kind == Conflict
}

// seekApproval moves checked work on to whoever has yet to approve it, and then to its landing.
func (t *Task) seekApproval(run *Run, now time.Time) {
	options := t.Options
	approve := "handoff task approve " + t.Key
	unjudged := len(options.Reviewers) == 0 && options.Gate == ""
	switch {
	case t.Approval.Person:
		t.land(run, now)
	case len(options.Reviewers) > 0 && t.Approval.Reviewer == "":
		t.enter(StageReview)
		t.Reviewer.Unsent, t.Reviewer.Reminders = []Message{{Kind: Assignment}}, 0
	case len(t.Checked.Protected) > 0:
		t.enter(StageApproval)
		t.stick(run, Why{Cause: CauseApproval, Text: "it changes the protected path " + t.Checked.Protected[0], Command: approve}, now)
	case options.PersonReviews || unjudged:
		t.enter(StageApproval)
		t.Why = Why{Cause: CauseApproval, Text: "it awaits your verdict", Command: approve}
		t.Note(EventAwaits, t.Why.String(), now)
	default:
		t.land(run, now)
	}
}

func (t *Task) land(run *Run, now time.Time) {
	if t.Options.Land == LandNone {
		t.succeed(run, t.Checked.Commit, now)
		return
	}
	t.enter(StageLand)
}
