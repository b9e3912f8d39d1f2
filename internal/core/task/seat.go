package task

import "time"

// Role is the part that an agent plays in a task.
type Role string

// The roles.
const (
	Worker   Role = "worker"
	Reviewer Role = "reviewer"
)

// Seat is a task's record of its worker or its reviewer. Sessions and clients come and go under the agent's name.
type Seat struct {
	Name   string `json:"name"`   // This is the agent's name, once the task has started.
	Client string `json:"client"` // This is the client that was last launched, with its arguments.
	// Filled says that a session has been launched, and is still the wanted one.
	Filled     bool   `json:"filled"`
	LastLaunch Launch `json:"last_launch"`
	Deaths     int    `json:"deaths"`
	Reminders  int    `json:"reminders"`
	// TakenOver says that the person has interrupted it or typed to it since its last answer.
	TakenOver bool `json:"taken_over"`
	// HeldByBudget says that a budget was reached while it had this session, which may have been ended for that.
	HeldByBudget bool `json:"held_by_budget"`
	// Unsent is what it has yet to be told, oldest first.
	Unsent []Message `json:"unsent"`
}

// Seat returns the seat of a role.
func (t *Task) Seat(role Role) *Seat {
	if role == Reviewer {
		return &t.Reviewer
	}
	return &t.Worker
}

// ActiveSeat returns the seat of the agent that has the task in its present stage.
func (t *Task) ActiveSeat() *Seat { return t.Seat(t.role()) }

// Launch is a way to give a seat a session.
type Launch string

// The ways to launch.
const (
	Fresh    Launch = "fresh"
	Resume   Launch = "resume"    // The agent goes on in its own conversation.
	TakeOver Launch = "take over" // A new session gets the brief of the last, which is ended.
)

// Message is something to tell an agent. Whoever sends it writes the words around Text.
type Message struct {
	Kind MessageKind `json:"kind"`
	Text string      `json:"text"`
}

// MessageKind is the occasion of a message.
type MessageKind string

// The occasions.
const (
	Assignment   MessageKind = "assignment"    // For a worker this is the task, and for a reviewer the work to judge.
	GoOn         MessageKind = "go on"         // It was cut off, or takes over from another session.
	Reminder     MessageKind = "reminder"      // It stopped without its hand-back or verdict.
	Failure      MessageKind = "failure"       // Text says what failed, such as the gate with its output.
	Changes      MessageKind = "changes"       // Text is the findings of the reviewer or the person.
	Conflict     MessageKind = "conflict"      // Text names the files that have markers.
	Advice       MessageKind = "advice"        // Text is the person's own.
	PullFeedback MessageKind = "pull feedback" // Text quotes failed checks and comments.
)

// Activity is what an agent's session is seen to do.
type Activity int

// The activities. The zero one is that of an agent that does not exist.
const (
	Gone    Activity = iota
	Busy             // It starts, works, or has mail on its way.
	Idle             // Its turn has ended, and no mail is on its way.
	Asking           // It shows a dialog, or awaits the person's answer to a question.
	Limited          // A usage limit has stopped it.
)

// Session is what is seen of a seat's agent now.
type Session struct {
	Activity Activity
	// Since is when it went idle. For a busy one it is its last sign of life.
	Since time.Time
	// Detail is the question of one that asks, the last words of an idle one, or the last output of one that is gone.
	Detail string
	// Command answers the question, or leads to the dialog.
	Command string
	Resets  time.Time // This is when the limit ends, if the client said.
	// LookAgain is when more will be known of it, even if nothing happens.
	LookAgain time.Time
	// CameUp says that the last launch reached a working session.
	CameUp      bool
	ContextFull bool
	// NeedsSuccessor says that its usage limit has ended, and that it cannot be woken.
	NeedsSuccessor bool
	// PersonActed says that the person has interrupted or prompted it since our last message.
	PersonActed bool
}

// Facts are all that Plan knows beyond the tasks and the run.
type Facts struct {
	// Sessions has the agents by their names.
	Sessions map[string]Session
	// Earlier has the tasks that active ones come after, and that are not active themselves, by their ids.
	Earlier map[string]Earlier
	// Spent has the use of each task by its id, and RunSpent that of the run.
	Spent    map[string]Amount
	RunSpent Amount
	// Unpriced has, by task, a model that it has used and that has no price. RunUnpriced is such a model of the run.
	Unpriced    map[string]string
	RunUnpriced string
	// WindowUsed has, by client, the percentage of its subscription's window that is used, where that is known.
	WindowUsed map[string]int
	// HasEnvironment is false once the person's environment is lost, as after a reboot.
	HasEnvironment bool
	// Stopped says why the scope's mail is not handed over, if that is so.
	Stopped string
}

// View is a scope's run with its active tasks, oldest first.
type View struct {
	Run   *Run
	Tasks []*Task
}

// Earlier is a task that another comes after.
type Earlier struct {
	Key   string
	State State
}

// Cover reports whether every agent of the tasks was looked at. One that was not would pass for dead.
func (f Facts) Cover(tasks []*Task) bool {
	for _, t := range tasks {
		for _, seat := range []Seat{t.Worker, t.Reviewer} {
			if _, seen := f.Sessions[seat.Name]; seat.Filled && !seen {
				return false
			}
		}
	}
	return true
}
