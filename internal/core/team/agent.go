package team

import (
	"slices"
	"time"

	"handoff/internal/client"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
)

// State is what an agent is doing.
type State string

// The states of an agent.
const (
	Starting State = "starting"
	Idle     State = "idle"
	Busy     State = "busy"
	Blocked  State = "blocked" // by a dialog
	Limited  State = "limited" // by a usage limit
	Gone     State = "gone"
)

// StartTime is how long a launched client is given to fire its first hook before its screen is believed.
const StartTime = 30 * time.Second

// Agent is a lasting name in a scope. No field is omitted when empty, since a stored agent is only ever patched.
type Agent struct {
	Scope  string `json:"scope"`
	Name   string `json:"name"`
	Client string `json:"client"`

	Session client.Session `json:"session"`
	Process proc.ID        `json:"process"` // unset where it cannot be proved
	// Launcher is the process under which the agent's next session is expected: its first hook binds it.
	Launcher proc.ID       `json:"launcher"`
	Launched time.Time     `json:"launched"`
	Hooked   bool          `json:"hooked"` // a hook of this process has been heard
	Pane     terminal.Pane `json:"pane"`

	State State     `json:"state"`
	Since time.Time `json:"since"`
	Held  string    `json:"held"` // why the courier last could not reach it

	Startup  Startup  `json:"startup"`
	Screen   Screen   `json:"screen"`
	Exit     Exit     `json:"exit"`
	Turn     Turn     `json:"turn"`
	Limit    Limit    `json:"limit"`
	Pause    Pause    `json:"pause"`
	Ring     Ring     `json:"ring"`
	Handover Handover `json:"handover"`
	Cursor   int64    `json:"cursor"`    // how far its transcript has been read
	Cause    string   `json:"cause"`     // the mail that it was last given, unless a person has prompted it since
	ToldHalt string   `json:"told_halt"` // the halt that it has been told of

	// CutOff says that its last session ended in the middle of a turn, or before a usage limit let it finish one.
	CutOff bool `json:"cut_off"`
	// Predecessors are its earlier sessions that a successor left in panes of their own.
	Predecessors []Predecessor `json:"predecessors"`

	stored []byte // its JSON as it was read, so that Save can skip an agent that has not changed
}

// Turn is what hooks and the transcript say of the agent's current or last turn.
type Turn struct {
	Running     bool      `json:"running"`
	ID          string    `json:"id"`
	Began       time.Time `json:"began"`
	Ended       time.Time `json:"ended"`
	Quiet       time.Time `json:"quiet"`       // since when the screen has looked idle although the turn runs
	Stops       int       `json:"stops"`       // hand-overs at its end, in a row
	Interrupted bool      `json:"interrupted"` // the person said stop
	Unfinished  bool      `json:"unfinished"`  // it was given mail and has not come to its end since
	// ByTypedRing says that its latest prompt was the ring that Ring.Typed names.
	ByTypedRing bool `json:"by_typed_ring"`
	// LastWords is the end of what the model said as the turn ended, on one line and cleared of secrets.
	LastWords string `json:"last_words"`
}

// Limit is a usage limit that stopped the agent.
type Limit struct {
	At     time.Time `json:"at"`     // zero once it is prompted again
	Resets time.Time `json:"resets"` // if the client said
	Count  int       `json:"count"`  // in a row, with no reply between
	Dialog bool      `json:"dialog"` // its client asks the person what to do about it
}

// Pause keeps mail from an agent that may use no model for now.
type Pause struct {
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}

// Predecessor is a session whose name went to a successor.
type Predecessor struct {
	Client  string        `json:"client"`
	Process proc.ID       `json:"process"`
	Pane    terminal.Pane `json:"pane"`
	Limited bool          `json:"limited"` // a usage limit had stopped it
}

// Ring is the courier's record of ringing the agent.
type Ring struct {
	At       time.Time     `json:"at"`
	Timeout  time.Duration `json:"patience"`
	Answered time.Time     `json:"answered"`
	Unheard  int           `json:"unheard"` // rings since one last reached the prompt hook
	Misses   int           `json:"misses"`  // rings since the model last replied
	// Typed is text of ours that may still stand in the input line, and Pasted the mail that it holds.
	Typed   string    `json:"typed"`
	TypedAt time.Time `json:"typed_at"`
	Pasted  []string  `json:"pasted"`
	Hour    time.Time `json:"hour"`
	InHour  int       `json:"in_hour"`
}

// Handover is mail given to a hook and not yet found in the transcript. An agent has at most one.
type Handover struct {
	Mark      string    `json:"mark"`
	Text      string    `json:"text"`
	At        time.Time `json:"at"`
	Revocable bool      `json:"fragile"` // only a reply that descends from its record proves it
	Tip       string    `json:"tip"`     // the last record that descends from it
	Ran       bool      `json:"ran"`     // the model has answered since, so its absence is a failure
}

// SetState changes the state, and notes when.
func (a *Agent) SetState(state State, now time.Time) {
	if a.State != state {
		a.State, a.Since = state, now
	}
}

// FollowClock deals with a clock that was set back. It shifts all of the agent's times by the same amount,
// so that they lie in the past again and keep their order.
func (a *Agent) FollowClock(now time.Time) {
	past := []*time.Time{&a.Launched, &a.Startup.Since, &a.Since, &a.Turn.Began, &a.Turn.Ended, &a.Turn.Quiet, &a.Limit.At,
		&a.Ring.At, &a.Ring.Answered, &a.Ring.TypedAt, &a.Ring.Hour, &a.Handover.At}
	ahead := slices.MaxFunc(past, func(x, y *time.Time) int { return x.Compare(*y) }).Sub(now)
	if ahead <= time.Second {
		return
	}
	for _, t := range past {
		if !t.IsZero() {
			*t = t.Add(-ahead - time.Minute)
		}
	}
}

// Alive reports whether the agent has a running session. If its process is not known, only its hooks can tell.
func (a *Agent) Alive(now time.Time) bool {
	if a.Process.PID != 0 {
		return a.Process.Alive()
	}
	hasSession := a.Session.ID != "" && a.State != Gone
	justLaunched := a.State == Starting && now.Sub(a.Launched).Abs() < StartTime
	return hasSession || justLaunched
}

// Reserved reports whether a start has enrolled the name, and no launcher has taken it yet.
func (a *Agent) Reserved() bool { return a.Process.PID == 0 && a.State == Starting }

// Key returns the agent's name.
func (a *Agent) Key() Key { return Key{a.Scope, a.Name} }

// Address returns how the agent is written from within a scope.
func (a *Agent) Address(from string) string {
	if Same(a.Scope, from) {
		return a.Name
	}
	return a.Scope + "/" + a.Name
}
