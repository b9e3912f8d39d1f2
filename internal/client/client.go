// Package client says what handoff needs to know of an agent program. Each one has a folder beneath it.
package client

import (
	"context"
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
	// Record reads one line of a transcript. With chain, a line that only links others is reported too.
	Record(line []byte, chain bool) Record

	// Status is the client's own word on what the session is doing, if it gives one.
	Status(s Session) (Status, bool)
	// Refusal says which of the user's settings holds outside messages and how to opt in, or is "".
	Refusal(s Session) string
	// RingMethods lists the ways to ring the session, best first.
	RingMethods(s Session) []RingMethod

	// ReadScreen applies the screen rule.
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
	// SkillList returns those words, or "" if the session was given no skills.
	SkillList(s Session) string
}

// Traits are a client's plain facts.
type Traits struct {
	Name        string
	Program     []string      // the default command
	SessionVar  string        // the variable that gives shell commands their session's id
	KeepEnv     []string      // the variables that lead to its settings and sockets
	NestedEnv   []string      // variables that would make a new session take itself for a child of ours
	Threads     bool          // its model can start other conversations in the same process, which get no prompt
	Hookless    bool          // mail is pasted, and cannot be proved
	PasteSettle time.Duration // how long after a paste is drawn Enter still counts as part of it
	ShellWait   time.Duration // how long its model is sure to wait for a shell command, if it then goes on without it
	Install     string        // how to get it

	LateHooks         bool // it fires no hook before its first prompt, so it is always launched with one
	BlockBreaksRewind bool // once a hook has blocked a prompt, the person cannot go back to an earlier one
}

// FilterEnv returns what a Session keeps of an environment.
func (t Traits) FilterEnv(env proc.Env) proc.Env {
	return env.Only(append([]string{"HOME", "PATH"}, t.KeepEnv...)...)
}

// Session is what is known of one conversation in a client.
type Session struct {
	ID         string   `json:"id"`
	Transcript string   `json:"transcript"`
	Mode       string   `json:"mode"` // the permission mode, in the client's words
	PID        int      `json:"pid"`
	Dir        string   `json:"dir"`
	Args       []string `json:"args"`
	GivenName  string   `json:"given"` // the client as the user named it
	Program    []string `json:"program"`
	Env        proc.Env `json:"env"`   // the few variables that lead to its sockets, settings and programs
	Files      string   `json:"files"` // our directory for this agent
	AcceptMail bool     `json:"accept_mail"`
	Ready      string   `json:"ready"` // a hookless client's readyPattern

	// Dir follows the session from one worktree to another, and Began is what it was before the first such move.
	// Folder is the session's own folder and Reported the one that its hooks name, as last heard from its client.
	FirstDir    string `json:"began"`
	Folder      string `json:"folder"`
	ReportedDir string `json:"reported"`
	// Earlier is the id and transcript that the conversation had before its client moved it to the background.
	Earlier EarlierSession `json:"earlier"`
	// Background says that it runs under its client's daemon, and outlives its pane. Viewer is then the process in that pane.
	Background bool    `json:"background"`
	Viewer     proc.ID `json:"viewer"`
	HasJob     bool    `json:"job"` // a command that it started goes on in the background

	// StartMode is the mode that it took over from an earlier session. It overrides the one that Program and Args choose.
	StartMode Mode `json:"start_mode"`
}

// Launch is a session to be started.
type Launch struct {
	Session
	Scope   string
	Agent   string
	Home    home.Home
	Config  *config.Config
	Handoff string // the stable path of this program
	Spool   string
	Resume  string // the id of a session to go on with
	Prompt  string // its first prompt
}

// Command is how to start a session.
type Command struct {
	Args  []string // all that follows the program
	Env   []string
	Notes []string // what the user should expect
}

// Activity is what a session is seen doing.
type Activity int

// The activities.
const (
	Unknown Activity = iota
	Waiting          // for a prompt
	Working
	Asking // a dialog has the keys
)

// Status is an Activity and when it began.
type Status struct {
	Activity Activity
	Since    time.Time
	HasJob   bool   // a command goes on in the background
	Folder   string // the session's own folder, which its shell may have left
}

// RingMethod is one way to ring.
type RingMethod struct {
	Kind    RingKind
	Timeout time.Duration // how long an answer may take
	// Ring is nil for a typed ring, which goes through the typing guard.
	Ring func(ctx context.Context, line string) error
	// IgnoredAfterEsc says that it goes unheard from an interruption until the person's next prompt.
	IgnoredAfterEsc bool
}

// TypedRing is the way to ring that needs nothing of a client but its screen rule.
func TypedRing() RingMethod { return RingMethod{Kind: ByKeys, Timeout: 5 * time.Second} }

// ApprovedCommands lists the commands that an agent may run without a question. They run no configured command, send no keys
// and open no path outside the caller's lane.
func ApprovedCommands() []string {
	return []string{"send", "reply", "ask", "done", "inbox", "show", "log", "status", "conflicts", "issue", "lane list", "verdict", "halt"}
}
