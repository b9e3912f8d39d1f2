package client

import (
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/client/transcript"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/screen"
)

// Session is what is known of one conversation in a client.
type Session struct {
	ID         string   `json:"id"`
	Transcript string   `json:"transcript"`
	Mode       string   `json:"mode"` // It is the permission mode, in the client's words.
	PID        int      `json:"pid"`
	Dir        string   `json:"dir"` // It follows the session from one worktree to another.
	Args       []string `json:"args"`
	GivenName  string   `json:"given"` // It is the client as the user named it.
	Program    []string `json:"program"`
	Env        proc.Env `json:"env"`   // It holds the few variables that lead to the session's sockets, settings and programs.
	Files      string   `json:"files"` // It is handoff's own directory for this agent.
	AcceptMail bool     `json:"accept_mail"`
	Ready      string   `json:"ready"` // It is the readyPattern of a client without hooks.

	// FirstDir is what Dir was before the session first moved.
	FirstDir string `json:"began"`
	// Folder is the session's own folder and ReportedDir the one that its hooks name, as last heard from its client.
	Folder      string `json:"folder"`
	ReportedDir string `json:"reported"`
	// Earlier is the id and transcript that the conversation had before its client moved it to the background.
	Earlier EarlierSession `json:"earlier"`
	// Background says that it runs under its client's daemon, and outlives its pane. Viewer is then the process in that pane.
	Background bool    `json:"background"`
	Viewer     proc.ID `json:"viewer"`
	HasJob     bool    `json:"job"` // A command that it started goes on in the background.

	// StartMode is the mode that it took over from an earlier session. It overrides the one that Program and Args choose.
	StartMode Mode `json:"start_mode"`
	Duty      Duty `json:"duty"`
}

// Lineage is how a session is related to the others of its client.
type Lineage struct {
	// Side marks a chat that runs beside a conversation and never takes its place.
	Side bool
	// MovedFrom is the id that this same conversation had before the client moved it to another process.
	MovedFrom string
	// ForkedFrom is the session that this one is a copy of.
	ForkedFrom string
}

// LineageReader is a Client that records where a session came from.
type LineageReader interface {
	// Lineage reads the client's files, so it is asked only about a session that is not yet an agent's.
	Lineage(e Event, env proc.Env) Lineage
}

// Daemon is a Client that can run many sessions under one process, whose environment they all inherit.
type Daemon interface {
	// UnderDaemon reports whether that holds for a command with this environment. p is its nearest process of the client.
	UnderDaemon(p proc.Info, env proc.Env) bool
}

// Delegator is a Client whose subagents' commands look exactly like those of their parent.
type Delegator interface {
	// Delegating reports whether only a subagent of the session can be running a command of ours now.
	Delegating(s Session) bool
}

// JobShower is a Client that tells of its background jobs only on its screen.
type JobShower interface {
	ShowsJob(s screen.Screen) bool
}

// EarlierSession is a session that another one continues.
type EarlierSession struct {
	ID         string `json:"id"`
	Transcript string `json:"transcript"`
}

// StoredAs returns the id and the transcript under which the conversation is on disk. After a move to the background,
// Claude Code copies it to its new transcript only with the next turn.
func (s Session) StoredAs() (id, path string) {
	if s.Earlier.ID == "" || !files.Exists(s.Earlier.Transcript) {
		return s.ID, s.Transcript
	}
	if transcript.LastLine(s.Transcript, `"type":"assistant"`, func([]byte) bool { return true }) {
		return s.ID, s.Transcript
	}
	return s.Earlier.ID, s.Earlier.Transcript
}

// MoveTo notes that the session now works in another folder. Its command is kept fit to be run from there.
func (s *Session) MoveTo(dir string) {
	old := s.Dir
	s.Dir = dir
	if old == "" || old == dir {
		return
	}
	if s.FirstDir == "" {
		s.FirstDir = old
	}
	// These options name the folder to work in, which is now dir.
	_, args := Option(s.Args, "-C", "--cd")
	s.Args = slices.Clone(args)
	for i, arg := range s.Args {
		if flag, value, joined := strings.Cut(arg, "="); joined && strings.HasPrefix(flag, "--") {
			s.Args[i] = flag + "=" + pathFromNewDir(value, old, dir)
		} else {
			s.Args[i] = pathFromNewDir(arg, old, dir)
		}
	}
	if filepath.Base(s.GivenName) != s.GivenName {
		s.GivenName = pathFromNewDir(s.GivenName, old, dir)
	}
}

// pathFromNewDir makes a word absolute if it names a file that can be found from the old folder and not from the new.
func pathFromNewDir(word, old, dir string) string {
	if word == "" || filepath.IsAbs(word) {
		return word
	}
	if files.Exists(filepath.Join(old, word)) && !files.Exists(filepath.Join(dir, word)) {
		return filepath.Join(old, word)
	}
	return word
}
