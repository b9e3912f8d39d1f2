package task

import (
	"slices"
	"strings"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
)

// Add makes a task new. The caller has set its id, scope, key and text, and saves it.
func Add(t *Task, now time.Time) {
	t.State, t.Stage, t.Created = Ready, StageNew, now
	if len(t.After) > 0 {
		t.State = Waiting
	}
	t.Note(EventAdded, "by "+t.AddedBy, now)
}

// Continue is what the person's `do` or `restore` does to an open run. It lifts the hold after repeated failures,
// and revives the tasks that a budget stopped. If the budget is still reached, Plan stops them again.
func Continue(run *Run, tasks []*Task, now time.Time) {
	run.Streak, run.Stalled = Streak{}, false
	for _, t := range tasks {
		hasRoom := !run.Spent.Reaches(run.Budget) && !t.Spent.Reaches(run.TaskBudget)
		if t.State == Stuck && t.Why.Cause == CauseBudget && hasRoom {
			t.enter(t.Stage)
			t.wake(Message{Kind: GoOn})
			t.Note(EventRetried, "the budget was raised", now)
		}
	}
}

// Pause takes the person's environment from a run, so that no step is taken until they continue it.
// They are about to end its agents, which is no reason for a task to get stuck.
func Pause(run *Run, tasks []*Task) {
	run.Keeper = proc.ID{}
	for _, t := range tasks {
		t.Worker.Deaths, t.Reviewer.Deaths = 0, 0
	}
}

// role returns the role of the agent that has the task in its present stage.
func (t *Task) role() Role {
	if t.Stage == StageReview {
		return Reviewer
	}
	return Worker
}

// wake sees that the agent that has the task is told something, since it has stopped.
func (t *Task) wake(m Message) {
	seat := t.Seat(t.role())
	if m.Text != "" || len(seat.Unsent) == 0 {
		seat.Unsent = append(seat.Unsent, m)
	}
}

func (t *Task) refuse(action string) *fault.Error {
	return fault.Refuse("the task %s is %s, so it cannot be %s", t.Key, t.describeState(), action).
		WithHint("see where it stands with `handoff task show %s`", t.Key)
}

func (t *Task) describeState() string {
	if t.State == InReview {
		return "in review"
	}
	return string(t.State)
}

// HandBack is the worker's word that its work is ready for the gate.
// Another during the gate starts that afresh, since the work may have changed, and costs no round.
func HandBack(t *Task, report string, now time.Time) error {
	if t.Stage == StageCheck && t.State != Stuck {
		t.Report = report
		t.enter(StageCheck)
		return nil
	}
	// A worker that was late, or that a budget stopped as it finished, may still hand back. A gate costs no tokens.
	mayRecover := t.Why.Cause == CauseNoAnswer || t.Why.Cause == CauseBudget
	if t.State == Stuck && !mayRecover {
		return fault.Refuse("the task %s is stuck: %s", t.Key, t.Why.Text).WithHint("stop here; the user can run `%s`", t.Why.Command)
	}
	if t.Stage != StageWork {
		return fault.Refuse("the task %s has been handed back already, and is %s", t.Key, t.describeState()).
			WithHint("end your turn; you get mail if more is needed")
	}
	if !t.Resolving {
		t.Rounds++
	}
	t.Resolving, t.Report = false, report
	t.Worker.Unsent, t.Worker.Reminders, t.Worker.TakenOver = nil, 0, false
	t.enter(StageCheck)
	t.Note(EventHandedBack, report, now)
	return nil
}

// Judge is the reviewer's verdict on the tree in Checked.
func Judge(run *Run, t *Task, approve bool, text string, now time.Time) error {
	if t.Stage != StageReview {
		return fault.Refuse("no hand-back of the task %s awaits a verdict", t.Key).WithHint("end your turn; you get mail if one does")
	}
	t.Reviewer.Unsent, t.Reviewer.Reminders, t.Reviewer.TakenOver = nil, 0, false
	if approve {
		t.Approval = Approval{Reviewer: ClientName(t.Reviewer.Client), Text: text}
		t.Note(EventApproved, joinDetail("by "+t.Approval.Reviewer, text), now)
		t.seekApproval(run, now)
		return nil
	}
	t.Findings = append(t.Findings, text)
	t.Note(EventChanges, text, now)
	t.sendBack(run, Message{Kind: Changes, Text: text}, "the reviewer asks for changes: "+plain.Line(text, 200), now)
	return nil
}

// AwaitsVerdict reports whether the person may judge the tree in Checked.
func (t *Task) AwaitsVerdict() bool {
	if t.Stage == StageReview || t.Stage == StageApproval {
		return true
	}
	return t.State == Stuck && t.Checked.Commit != ""
}

// Approve is the person's approval of the tree in Checked. It still has to pass the gate when it lands.
func Approve(run *Run, t *Task, now time.Time) error {
	if !t.AwaitsVerdict() {
		return t.refuse("approved")
	}
	t.Approval.Person = true
	t.Worker.Unsent = nil
	t.Note(EventApproved, "by you", now)
	t.seekApproval(run, now)
	run.Stalled = false
	return nil
}

// Reject is the person's request for changes. They may ask as often as they like.
func Reject(run *Run, t *Task, text string, now time.Time) error {
	if !t.AwaitsVerdict() {
		return t.refuse("rejected")
	}
	t.Findings = append(t.Findings, text)
	t.RoundsAtRetry = t.Rounds
	t.giveToWorker(Message{Kind: Changes, Text: text})
	t.Note(EventChanges, joinDetail("by you", text), now)
	run.Stalled = false
	return nil
}

// Cancel ends a task and keeps its work. One whose merge has begun cannot be cancelled, since it may have landed.
func Cancel(t *Task, now time.Time) error {
	if !t.IsOpen() {
		return t.refuse("cancelled")
	}
	if isLanding(t) {
		return fault.Refuse("the task %s is being merged at this moment", t.Key).
			WithHint("try again, or take it back once it has landed with `handoff task revert %s`", t.Key)
	}
	t.end(Cancelled)
	t.Note(EventCancelled, "", now)
	return nil
}

// Wording is the part of a task that the person may edit.
type Wording struct {
	Title, Body, Check, Client string
	After                      []string
}

// Edit rewords an open task. Work that was done by the old words goes back to its worker, and is judged afresh.
func Edit(run *Run, t *Task, w Wording, now time.Time) error {
	if !t.IsOpen() {
		return t.refuse("edited")
	}
	newOrder, newClient := !slices.Equal(w.After, t.After), w.Client != t.Client
	newText := w.Title != t.Title || w.Body != t.Body || w.Check != t.Check
	started := t.Stage != StageNew
	switch {
	case !newOrder && !newClient && !newText:
		return nil
	case started && newOrder:
		return fault.Refuse("the task %s has started, so its order cannot change", t.Key).WithHint("cancel it, and add it anew")
	case started && newClient:
		return fault.Refuse("the task %s has its worker already", t.Key).
			WithHint("once it is stuck or cancelled, run `handoff task retry %s --client CLIENT`", t.Key)
	case isLanding(t):
		return fault.Refuse("the task %s is being merged at this moment", t.Key).WithHint("add the change as a new task")
	}
	t.Title, t.Body, t.Check, t.Client, t.After = w.Title, w.Body, w.Check, w.Client, w.After
	t.Note(EventEdited, "", now)
	run.Stalled = false
	if started && t.Stage != StageLane {
		t.tellOfEdit()
	}
	return nil
}

// tellOfEdit leaves a stuck task stuck, with the news for when it is retried.
func (t *Task) tellOfEdit() {
	text := "The task now reads:\n\n" + strings.TrimSpace(t.Title+"\n"+t.Body)
	if t.Check != "" {
		text += "\n\nIt must pass: " + t.Check
	}
	t.LastTree, t.SeenTree, t.Approval, t.RoundsAtRetry = "", "", Approval{}, t.Rounds
	if t.State == Stuck && t.Stage != StageApproval {
		t.Stage = StageWork
	} else if t.Stage != StageWork {
		t.enter(StageWork)
	}
	t.Worker.Unsent = append(t.Worker.Unsent, Message{Kind: Advice, Text: text})
}

// Retry revives a stuck or cancelled task with all its limits afresh. The advice and the client may be empty.
// They go to the reviewer if the task got stuck in review, and otherwise to the worker.
func Retry(run *Run, t *Task, advice, client string, now time.Time) error {
	if t.Reverted != "" {
		return fault.Refuse("the task %s has landed and was %s, and a task lands only once", t.Key, t.Reverted).
			WithHint("have it done as a new task with `handoff do TEXT`")
	}
	if t.State != Stuck && t.State != Cancelled {
		return t.refuse("retried")
	}
	if t.Stage == StageCleanUp {
		return fault.Refuse("the task %s is still being closed", t.Key).WithHint("try again in a moment")
	}
	t.Reopen = t.Why.Cause == Cause(StepPublish) || t.Why.Cause == Cause(StepFollowPull)
	t.enter(t.stageToRetry(advice != "" || client != ""))
	t.RoundsAtRetry, t.LastTree = t.Rounds, ""
	for _, seat := range []*Seat{&t.Worker, &t.Reviewer} {
		seat.Deaths, seat.Reminders, seat.TakenOver = 0, 0, false
	}
	if client != "" {
		t.useClient(client)
	}
	if advice != "" {
		t.wake(Message{Kind: Advice, Text: advice})
	} else if t.Stage == StageWork || t.Stage == StageReview {
		t.wake(Message{Kind: GoOn})
	}
	t.Note(EventRetried, advice, now)
	run.Streak, run.Stalled = Streak{}, false
	return nil
}

func (t *Task) stageToRetry(hasNews bool) Stage {
	switch {
	case t.Started.IsZero():
		return StageNew
	case t.State == Cancelled, t.Stage == StageLane:
		return StageLane
	case t.Stage == StageReview:
		return StageReview
	case hasNews, t.Stage == StageApproval:
		return StageWork
	case t.Stage == StagePull:
		return StageLand
	}
	return t.Stage
}

func (t *Task) useClient(client string) {
	if t.role() == Reviewer {
		t.Options.Reviewers = []string{client}
	} else {
		t.Client = client
	}
	t.Seat(t.role()).Filled = false
	if isLaunching(t) && t.Step.Role == t.role() {
		t.Step.Unwanted = true
	}
}
