package task

import (
	"strings"
	"time"

	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
)

// Run is one stretch of unattended work in a scope. It begins with a `do`, and lasts until no task is open.
type Run struct {
	N     int64  `json:"n"`
	Scope string `json:"scope"`
	Root  string `json:"root"` // This is the project in the main worktree.
	// Options are those of the latest `do`, for the tasks that have none of their own.
	Options Options `json:"options"`
	Jobs    int     `json:"jobs"`
	// A zero budget or quota is no limit. Quota is a percentage of a subscription's window.
	Budget     Amount `json:"budget"`
	TaskBudget Amount `json:"task_budget"`
	Quota      int    `json:"quota"`
	Spent      Amount `json:"spent"`
	// Prices is that setting as of the latest `do`. Budgets go by it, so that no edit of a file raises one.
	Prices map[string]config.Price `json:"prices"`
	// Keeper is the process that holds the environment of the person's latest `do` or `restore`.
	Keeper proc.ID `json:"keeper"`

	// Limits says until when each client, by its name, is taken to be at its usage limit.
	Limits map[string]time.Time `json:"limits"`
	// Streak counts the tasks in a row that got stuck for the same cause.
	Streak Streak `json:"streak"`
	// Held says why nothing new starts, if that is so.
	Held Why `json:"held"`
	// Stalled says that tasks are open, and none of them can move without the person.
	Stalled bool `json:"stalled"`

	Began time.Time `json:"began"`
	Ended time.Time `json:"ended"`

	stored []byte
	events []Event
}

// IsOpen reports whether the run has begun and not ended. The zero Run stands for a scope that has had none.
func (r *Run) IsOpen() bool { return !r.Began.IsZero() && r.Ended.IsZero() }

// Hold is Held, also if no courier has yet noted that the keeper has died, as after a reboot.
func (r *Run) Hold() Why {
	isCutOff := r.IsOpen() && r.Keeper.PID != 0 && !r.Keeper.Alive()
	if isCutOff && r.Held.Text == "" {
		return noEnvironment()
	}
	return r.Held
}

// Trouble says why an open run does not move, if that is so.
func (r *Run) Trouble() Why {
	switch {
	case !r.IsOpen():
		return Why{}
	case r.Held.Cause == CauseEnvironment:
		return r.Held
	case r.Held.Text != "":
		return Why{Cause: r.Held.Cause, Text: "the run is held: " + r.Held.Text, Command: r.Held.Command}
	case !r.Keeper.Alive():
		return noEnvironment()
	case r.Stalled:
		return Why{Text: "the run is stalled: no task can move without you", Command: "handoff task list"}
	}
	return Why{}
}

// Streak is a number of failures in a row with one cause.
type Streak struct {
	Cause Cause `json:"cause"`
	Count int   `json:"count"`
}

// Options say how a task is worked, reviewed and landed. The person has confirmed them.
type Options struct {
	// Clients are the workers, each with its arguments. Each takes over when those before it are at their limits.
	Clients []string `json:"clients"`
	// Reviewers are the clients that may review. One of another vendor than the worker's is preferred.
	Reviewers     []string `json:"reviewers"`
	PersonReviews bool     `json:"person_reviews"`
	Gate          string   `json:"gate"`
	GateGiven     bool     `json:"gate_given"` // It came from a flag, so it does not follow the settings.
	Land          Land     `json:"land"`
	Onto          string   `json:"onto"`       // This is the branch that it lands on.
	MaxRounds     int      `json:"max_rounds"` // Zero is no limit.
	// Allow lists the commands that a worker may run beyond its defaults, and Protected the paths that need the person's approval.
	Allow     []string `json:"allow"`
	Protected []string `json:"protected"`
	// SilentAfter is how long a working agent may show no sign of life before the person is told. Zero is for ever.
	SilentAfter time.Duration `json:"silent_after"`
}

// Land is the way in which approved work lands.
type Land string

// The ways to land.
const (
	LandMerge  Land = "merge"
	LandSquash Land = "squash"
	LandPR     Land = "pr"
	LandNone   Land = "none"
)

// Amount is a use of models, or a limit on it.
type Amount struct {
	Tokens int64   `json:"tokens"`
	USD    float64 `json:"usd"`
}

// Reaches reports whether a is at or past a limit. A part of the limit that is zero does not count.
func (a Amount) Reaches(limit Amount) bool {
	byTokens := limit.Tokens > 0 && a.Tokens >= limit.Tokens
	byDollars := limit.USD > 0 && a.USD >= limit.USD
	return byTokens || byDollars
}

// ClientName returns the client in a text such as "claude --model opus". Limits hold for a client whatever its arguments.
func ClientName(spec string) string {
	name, _, _ := strings.Cut(strings.TrimSpace(spec), " ")
	return name
}
