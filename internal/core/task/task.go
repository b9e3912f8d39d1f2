// Package task holds tasks, the runs that work them, and the rules by which they move.
//
// The rules are pure functions that take the time. Plan (rules_plan.go, rules_session.go) looks at a scope's tasks and
// records on each the Step to take next. The scheduler takes it, and Finish (rules_outcome.go) applies what came of it.
// What people and agents do to a task is in rules_commands.go. The package owns the tables tasks, runs and task_events.
package task

import (
	"cmp"
	"fmt"
	"time"
)

// State is what users see of a task's progress.
type State string

// The states of a task.
const (
	Waiting   State = "waiting" // It comes after a task that is not done.
	Ready     State = "ready"
	Working   State = "working"
	InReview  State = "review"
	Landing   State = "landing"
	Done      State = "done"
	Stuck     State = "stuck" // It needs the person.
	Cancelled State = "cancelled"
)

// Stage is the part of the work that comes next. A stuck task keeps its stage, and goes on from there.
type Stage string

// The stages, in their usual order.
const (
	StageNew      Stage = ""
	StageLane     Stage = "lane"     // Its lane is being made.
	StageWork     Stage = "work"     // The worker has it.
	StageCheck    Stage = "check"    // It was handed back, and is being committed and gated.
	StageReview   Stage = "review"   // The reviewer has it.
	StageApproval Stage = "approval" // The person has it.
	StageLand     Stage = "land"
	StagePull     Stage = "pull" // Its pull request is open.
	StageCleanUp  Stage = "clean-up"
	StageClosed   Stage = "closed"
)

// Task is one piece of work on its way from a text to a landed commit.
type Task struct {
	ID    string `json:"id"`
	Scope string `json:"scope"`
	// Key is the name by which people call it. No two active tasks of a scope share one.
	Key   string `json:"key"`
	Title string `json:"title"`
	Body  string `json:"body"`
	// Context is the prose of its plan, which every worker is given.
	Context string   `json:"context"`
	After   []string `json:"after"` // These are the ids of the tasks that must be done first.
	// Check is a command that must pass beside the gate. It is only ever set from the person's own text.
	Check string `json:"check"`
	// Client is its own worker, with arguments, which is tried before those of Options.
	Client string `json:"client"`
	// Origin names the plan's item or the issue that it came from, so that neither is added twice.
	Origin  string `json:"origin"`
	Issue   string `json:"issue"`
	AddedBy string `json:"added_by"`
	// Borrowed says that its worker and lane were there before it, and stay when it ends.
	Borrowed bool `json:"borrowed"`

	Run int64 `json:"run"`
	// Options is nil for a task that was only added. It then takes those of the run that starts it.
	Options *Options `json:"options"`

	State State `json:"state"`
	Stage Stage `json:"stage"`
	Why   Why   `json:"why"`
	// HasJob says that it holds one of the run's Jobs.
	HasJob bool `json:"has_job"`

	Step      *Step     `json:"step"`
	Steps     int       `json:"steps"`    // This counts the steps ever recorded, and so numbers them.
	Failures  int       `json:"failures"` // This counts the steps in a row that ended in an error.
	NotBefore time.Time `json:"not_before"`

	Lane     Lane `json:"lane"`
	Worker   Seat `json:"worker"`
	Reviewer Seat `json:"reviewer"`

	Attempts      int `json:"attempts"` // This counts the sessions that have worked on it.
	Rounds        int `json:"rounds"`
	RoundsAtRetry int `json:"rounds_at_retry"`
	// Resolving says that the worker was last given a conflict, so its next hand-back is no round.
	Resolving bool    `json:"resolving"`
	Report    string  `json:"report"`
	Checked   Checked `json:"checked"`
	// LastTree is the tree of the last hand-back, unless the person has since asked for another try.
	LastTree string   `json:"last_tree"`
	Findings []string `json:"findings"`
	Approval Approval `json:"approval"`
	// SeenTree is the tree in Checked when the person last looked at the task.
	SeenTree string `json:"seen_tree"`

	Commit string `json:"commit"` // This is the commit that landed, or the branch's tip if nothing is to land.
	PR     string `json:"pr"`
	// Reverted says how its change was taken back after it had landed.
	Reverted string `json:"reverted,omitempty"`
	// Published is the tree that was last pushed to its pull request.
	Published string `json:"published"`
	// Passed lists the failed checks and comments of its pull request that have been dealt with.
	Passed []string `json:"passed"`
	// Reopen says that the person has asked for another try at its pull request, even if that was closed.
	Reopen bool `json:"reopen"`

	Spent   Amount    `json:"spent"`
	Created time.Time `json:"created"`
	Started time.Time `json:"started"`
	Updated time.Time `json:"updated"`

	stored []byte  // This is its JSON as it was read, so that Save can skip a task that has not changed.
	events []Event // Save writes these.
}

// Why says what a task waits for.
type Why struct {
	Text string `json:"text"`
	// Command is what the person can run about it. It is set exactly when the task cannot move without them.
	Command string `json:"command"`
	Cause   Cause  `json:"cause"`
}

func (w Why) String() string {
	if w.Command == "" {
		return w.Text
	}
	return fmt.Sprintf("%s; run `%s`", w.Text, w.Command)
}

// Cause is the kind of thing that a task needs the person for.
type Cause string

// The causes. A step that keeps failing has its StepKind as its cause.
const (
	CauseRounds      Cause = "rounds"
	CauseSameTree    Cause = "same tree"
	CauseNoAnswer    Cause = "no answer"
	CauseDeaths      Cause = "deaths"
	CauseBudget      Cause = "budget"
	CauseApproval    Cause = "approval"
	CauseQuestion    Cause = "question"
	CauseTakenOver   Cause = "taken over"
	CauseEnvironment Cause = "environment"
	CauseInTheWay    Cause = "in the way"
)

// Lane is where a task is worked on.
type Lane struct {
	Name   string `json:"name"`
	Dir    string `json:"dir"`
	Branch string `json:"branch"`
	Base   string `json:"base"` // This is the commit that it started from.
}

// Checked is what a hand-back turned out to hold.
type Checked struct {
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
	// Base is the commit against which Commit shows the task's own change.
	Base         string   `json:"base"`
	Gate         string   `json:"gate"` // This is one line on the gate and the check.
	Added        int      `json:"added"`
	Removed      int      `json:"removed"`
	Protected    []string `json:"protected"` // A change to these paths needs the person's approval.
	DeletedTests []string `json:"deleted_tests"`
}

// Approval says who has approved the tree in Checked. A new hand-back clears it.
type Approval struct {
	Reviewer string `json:"reviewer"` // This is the reviewer's client.
	Person   bool   `json:"person"`
	Text     string `json:"text"`
}

// IsOpen reports whether the task is neither done nor cancelled.
func (t *Task) IsOpen() bool { return t.State != Done && t.State != Cancelled }

// IsActive reports whether anything is left to do for the task, if only to clean up.
func (t *Task) IsActive() bool { return t.Stage != StageClosed }

// NeedsPerson reports whether the task cannot move without the person.
func (t *Task) NeedsPerson() bool { return t.IsOpen() && t.Why.Command != "" }

// Doing says in a few words what happens to a task that is under way.
func (t *Task) Doing() string {
	switch t.Stage {
	case StageLane:
		return "making its lane"
	case StageCheck:
		return "at the gate"
	case StagePull:
		return "its pull request is open"
	}
	return t.describeState()
}

// Summary is a task as `task list --json` prints it.
type Summary struct {
	ID       string    `json:"id"`
	Key      string    `json:"key"`
	Title    string    `json:"title"`
	Body     string    `json:"body"`
	State    State     `json:"state"`
	Reason   string    `json:"reason"`
	After    []string  `json:"after"`
	Agent    string    `json:"agent"`
	Lane     string    `json:"lane"`
	Attempts int       `json:"attempts"`
	Rounds   int       `json:"rounds"`
	Commit   string    `json:"commit"`
	PR       string    `json:"pr"`
	Tokens   int64     `json:"tokens"`
	CostUSD  float64   `json:"cost_usd"`
	Created  time.Time `json:"created"`
	Updated  time.Time `json:"updated"`
}

// Summary returns what users see of the task.
func (t *Task) Summary() Summary {
	return Summary{
		ID: t.ID, Key: t.Key, Title: t.Title, Body: t.Body, State: t.State, Reason: cmp.Or(t.Why.String(), t.Reverted),
		After: append([]string{}, t.After...), Agent: t.Worker.Name, Lane: t.Lane.Name,
		Attempts: t.Attempts, Rounds: t.Rounds, Commit: t.Commit, PR: t.PR,
		Tokens: t.Spent.Tokens, CostUSD: t.Spent.USD, Created: t.Created.UTC(), Updated: t.Updated.UTC(),
	}
}
