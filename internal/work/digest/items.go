package digest

import (
	"slices"
	"time"

	"handoff/internal/core/task"
)

// Need is something that only the person can move on.
type Need struct {
	Kind    Kind   `json:"kind"`
	Name    string `json:"name"`
	Text    string `json:"text"`
	Command string `json:"command"`
}

// Kind is the sort of a need.
type Kind string

// The kinds of need.
const (
	Held        Kind = "held" // A whole team or run stands still.
	Question    Kind = "question"
	Dialog      Kind = "dialog"
	Approval    Kind = "approval"
	Stuck       Kind = "stuck"
	Unreachable Kind = "unreachable" // An agent cannot get its mail.
	Untrusted   Kind = "untrusted"
	Unread      Kind = "unread"
)

// rank is lowest for the most urgent. What holds up the most, or is quickest to free, comes first.
func (k Kind) rank() int {
	return slices.Index([]Kind{Held, Question, Dialog, Approval, Stuck, Unreachable, Untrusted, Unread}, k)
}

// Landed is a task that is done.
type Landed struct {
	Name    string      `json:"name"`
	Title   string      `json:"title"`
	Added   int         `json:"added"`
	Removed int         `json:"removed"`
	Rounds  int         `json:"rounds"`
	Spent   task.Amount `json:"spent"`
	// Merged is false for a task that was not to land.
	Merged bool      `json:"merged"`
	At     time.Time `json:"at"`
}

// Work is a task that is under way, or an agent.
type Work struct {
	Name  string    `json:"name"`
	Text  string    `json:"text"`
	Busy  bool      `json:"busy"`
	Since time.Time `json:"since"`
	// Words is the end of what an idle agent said last, and Asks says that there is a question in it.
	Words   string `json:"words"`
	Asks    bool   `json:"asks"`
	Command string `json:"command"`
}

func (w Work) rank() int {
	switch {
	case w.Asks:
		return 0
	case w.Busy:
		return 1
	case w.Words != "":
		return 2
	case w.Command == "":
		return 3
	}
	return 4
}

// Unpushed says how far the branch that work lands on is ahead of its upstream.
type Unpushed struct {
	Scope    string `json:"scope"`
	Branch   string `json:"branch"`
	Upstream string `json:"upstream"`
	Commits  int    `json:"commits"`
}
