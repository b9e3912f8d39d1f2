package task

import "time"

// Step is something to do in the world for a task. It is recorded before it is taken, and taken again after a crash,
// so whoever takes it first checks whether it was taken already.
type Step struct {
	N    int      `json:"n"` // With the task's id, this names the step for good.
	Kind StepKind `json:"kind"`
	// Role is for StepLaunch and StepTell.
	Role    Role    `json:"role"`
	Launch  Launch  `json:"launch"`
	Client  string  `json:"client"`
	Message Message `json:"message"`
	// Unwanted says that the person has chosen another client since this launch began.
	Unwanted bool `json:"unwanted,omitempty"`
}

// HasStep reports whether a step is still the task's. A command or an agent's answer may drop one that is under way.
func (t *Task) HasStep(step Step) bool { return t.Step != nil && t.Step.N == step.N }

// IsTelling reports whether a message is being sent to one of the task's agents.
func (t *Task) IsTelling() bool { return t.Step != nil && t.Step.Kind == StepTell }

// Job is a step with all that its taker needs to know. The run and the task are copies, and changing them has no effect.
type Job struct {
	Run  Run
	Task Task
	Step Step
}

// StepKind says what a step does.
type StepKind string

// The kinds of step.
const (
	// StepMakeLane makes the lane from a commit that has the work of the earlier tasks, and gives Outcome.Lane.
	StepMakeLane StepKind = "make the lane"
	// StepLaunch leaves the seat with exactly one session, on Client. It does not wait for a dialog to be answered.
	StepLaunch StepKind = "launch an agent"
	// StepTell sends Message once.
	StepTell StepKind = "tell an agent"
	// StepCheck commits the lane, runs the gate and the check, and gives Outcome.Checked. It skips both for Task.LastTree.
	StepCheck StepKind = "run the gate"
	// StepLand lands exactly Checked.Commit, and gives Outcome.Commit.
	StepLand StepKind = "land"
	// StepPublish pushes Checked.Commit, opens a pull request unless there is one, and gives Outcome.PR.
	StepPublish StepKind = "open the pull request"
	// StepFollowPull looks at the pull request. It gives Outcome.Commit once that is merged.
	StepFollowPull StepKind = "follow the pull request"
	// StepCleanUp ends the agents, and closes the lane. Work that has not landed stays on its branch.
	StepCleanUp StepKind = "clean up"
)

// Outcome is what came of a step.
type Outcome struct {
	Result Result
	// Text says more: the error, the gate's output, the conflicting files, or what is waited for.
	Text string
	// Command is what the person can do about a step that is Blocked or Postponed.
	Command string
	// RetryIn is how long a Postponed step waits.
	RetryIn time.Duration

	Lane    Lane
	Checked Checked
	Commit  string
	PR      string
	// Unpushed says that the pull request was merged before Checked.Commit could be pushed to it.
	Unpushed bool
	// Passed names the checks and comments that are dealt with: Text quotes them, or they are not for the worker.
	Passed []string
}

// Result is the kind of an outcome.
type Result int

// The results.
const (
	Succeeded  Result = iota
	Errored           // It is tried again a few times, and then the task is stuck.
	Blocked           // Only the person can help, so the task is stuck at once.
	Postponed         // It is taken again later, however often.
	Rejected          // The work is at fault, and goes back to the worker.
	Conflicted        // The lane now has conflict markers for the worker.
	Commented         // The pull request has news for the worker.
	Merged            // The lane has taken in other people's commits, and is gated and reviewed again.
)
