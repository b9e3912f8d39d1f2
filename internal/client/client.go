// Package client says what handoff needs to know of an agent program. Each one has a folder beneath it.
package client

import (
	"time"

	"handoff/internal/platform/proc"
	"handoff/internal/platform/screen"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
)

// Client is an agent program. It is handed a screen, and knows no terminal.
type Client interface {
	Traits() Traits
	// Launch prepares a session, writing only under l.Files.
	Launch(l Launch) (Command, error)

	// Event reads a hook's input. name is the event as the hook's command gives it, if it does.
	Event(name string, payload []byte, env proc.Env) (Event, error)
	// CanCarry reports whether text, given in answer to this event, reaches the model as it is and can be proved.
	CanCarry(e Event, text string) bool
	// Answer renders a hook's output.
	Answer(e Event, a Answer) Output
	// Record reads what one line of a transcript proves. With chain, a line that only links others is reported too.
	Record(line []byte, chain bool) Record

	// Status returns what the client itself says that the session is doing, and reports whether it says anything.
	Status(s Session) (Status, bool)
	// Refusal says which of the user's settings holds outside messages and how to opt in, or is "".
	Refusal(s Session) string
	// RingMethods lists the ways to ring the session, best first.
	RingMethods(s Session) []RingMethod

	// ReadScreen tells from a screen what the session is doing, and whether its input line is empty.
	ReadScreen(s screen.Screen, session Session) ScreenState
	// InputHolds reports whether the input line holds text and nothing else.
	InputHolds(s screen.Screen, text string) bool
}

// SwitchDetector is a client in which the person can leave a session for another without a hook saying so.
type SwitchDetector interface {
	// MayHaveSwitched reports whether that may have happened since the session's last turn, while the session could still run unseen.
	MayHaveSwitched(s Session, idleSince time.Time) bool
}

// ContextMeter is a Client whose hooks and transcript tell how full the context is.
type ContextMeter interface {
	// Context returns the tokens in use, and how many fit. Either is zero if it is not known.
	Context(e Event) (used, window int, model string)
}

// SkillLister is a Client that cannot load skills for one session alone, and so is told where they are.
type SkillLister interface {
	// SkillList returns the sentences that tell it so, or "" if the session was given no skills.
	SkillList(s Session) string
}

// Traits are a client's plain facts.
type Traits struct {
	Name        string
	Program     []string      // It is the default command.
	SessionVar  string        // This variable gives shell commands their session's id.
	KeepEnv     []string      // These variables lead to its settings and sockets.
	NestedEnv   []string      // These variables would make a new session take itself for a child of another.
	Threads     bool          // Its model can start other conversations in the same process, which get no prompt.
	Hookless    bool          // Its mail is pasted, and cannot be proved.
	PasteSettle time.Duration // For this long after a paste is drawn, Enter still counts as part of it.
	ShellWait   time.Duration // If set, its model may go on without a shell command that takes longer.
	Install     string        // It tells the user how to get the client.

	LateHooks         bool // It fires no hook before its first prompt, so it is always launched with one.
	BlockBreaksRewind bool // Once a hook has blocked a prompt, the person cannot go back to an earlier one.
}

// FilterEnv returns what a Session keeps of an environment.
func (t Traits) FilterEnv(env proc.Env) proc.Env {
	return env.Only(append([]string{"HOME", "PATH"}, t.KeepEnv...)...)
}

// Launch is a session to be started.
type Launch struct {
	Session
	Scope   string
	Agent   string
	Home    home.Home
	Config  *config.Config
	Handoff string // It is the stable path of this program.
	Spool   string
	Resume  string // It is the id of a session to go on with.
	Prompt  string // It is the session's first prompt.
}

// Command is how to start a session.
type Command struct {
	Args  []string // They follow the program.
	Env   []string
	Notes []string // They tell the user what to expect.
}

// Activity is what a session is seen doing.
type Activity int

// The activities.
const (
	Unknown Activity = iota
	Waiting          // It waits for a prompt.
	Working
	Asking // A dialog takes the keys.
)

// Status is an Activity and when it began.
type Status struct {
	Activity Activity
	Since    time.Time
	HasJob   bool   // A command goes on in the background.
	Folder   string // It is the session's own folder, which its shell may have left.
}

// ApprovedCommands lists the commands that an agent may run without a question. They run no configured command, send no keys
// and open no path that the caller names outside its lane.
func ApprovedCommands() []string {
	return []string{
		"send", "reply", "ask", "done", "inbox", "show", "log", "search", "status", "conflicts", "issue", "lane list", "verdict", "halt",
		"task add", "task list", "task show",
	}
}

// LoginShellUser is a client that runs its commands in a login shell unless we start it. A profile may replace PATH there.
type LoginShellUser interface{ UsesLoginShell() }
