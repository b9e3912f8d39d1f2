package client

import (
	"encoding/json"
	"time"
)

// Kind is a hook event, in words that all clients share.
type Kind int

// The zero Kind is an event of no concern to us.
const (
	Started      Kind = iota + 1 // a session began, or its context was cleared or compacted
	Prompted                     // a prompt was submitted
	ToolsDone                    // a batch of tool calls ended
	Stopping                     // the turn is about to end
	Failed                       // an API error ended the turn
	Interrupted                  // the person ended the turn
	Asked                        // a permission dialog opens
	Ended                        // the session ended
	Housekeeping                 // only the client's own Answer has work to do
)

// Event is one call of a hook.
type Event struct {
	Kind       Kind
	Name       string // in the client's words
	Session    string
	Transcript string
	Dir        string
	Mode       string
	Turn       string // set only by a client on which blocking a prompt would end the running turn
	Payload    []byte // the hook's whole input

	ShellDir   bool // Dir is where the model's shell stands, which need not be the session's own folder
	Background bool // the session runs under its client's daemon, whose parents and variables are another session's

	Guest     bool   // a subagent or a session without a terminal, which takes neither mail nor binding
	ToGuest   Output // all that a guest is told
	Compacted bool   // Started: the same conversation goes on
	Dropped   bool   // Started: mail that had no reply yet has left the context
	Limited   bool   // Failed: by a usage limit

	Prompt    string
	Ring      RingKind // Prompted: how it rang, if the prompt is exactly a ring
	Human     bool     // Prompted: a person wrote it
	Revocable bool     // Prompted: Esc can take the prompt back, and mail with it
	LastText  string   // Stopping: the model's last words
}

// Answer is what a hook has to say.
type Answer struct {
	Context string // for the model; at Stopping it makes the turn go on
	Notice  string // for the person
	Block   string // Prompted: why the prompt is not to reach the model
	Session Session
}

// Output is a hook's output and exit code.
type Output struct {
	Stdout, Stderr []byte
	Exit           int
}

// JSON is an Output of one object, or of nothing if the object is empty.
func JSON(object map[string]any) Output {
	if len(object) == 0 {
		return Output{}
	}
	data, _ := json.Marshal(object)
	return Output{Stdout: append(data, '\n')}
}

// Object renders an Answer in the form that most clients' hooks share.
func (a Answer) Object(event string) map[string]any {
	object := map[string]any{}
	if a.Notice != "" {
		object["systemMessage"] = a.Notice
	}
	if a.Block != "" {
		object["decision"], object["reason"] = "block", a.Block
	} else if a.Context != "" {
		object["hookSpecificOutput"] = map[string]any{"hookEventName": event, "additionalContext": a.Context}
	}
	return object
}

// Mark is what a line of a transcript tells us.
type Mark int

// The zero Mark tells nothing.
const (
	Given     Mark = iota + 1 // a hook's text entered the conversation
	Replied                   // the model answered
	Errored                   // the API failed in place of an answer
	TurnEnded                 // with no hook to say so, perhaps
	Aborted                   // by the person
	Forgotten                 // compaction dropped what had no reply yet
)

// Record is a line of a transcript.
type Record struct {
	Mark       Mark
	Text       string // Given
	ID, Parent string // its place in the conversation's tree, if the client keeps one
	Turn       string
	Limited    bool      // Errored: by a usage limit
	Resets     time.Time // when a usage limit ends, if the record says
}
