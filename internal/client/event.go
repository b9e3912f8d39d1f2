package client

import "encoding/json"

// Kind is a hook event, in words that all clients share.
type Kind int

// The zero Kind is an event of no concern to us.
const (
	Started      Kind = iota + 1 // A session began, or its context was cleared or compacted.
	Prompted                     // A prompt was submitted.
	ToolsDone                    // A batch of tool calls ended.
	Stopping                     // The turn is about to end.
	Failed                       // An API error ended the turn.
	Interrupted                  // The person ended the turn.
	Asked                        // A permission dialog opens.
	Ended                        // The session ended.
	Housekeeping                 // Only the client's own Answer has work to do.
)

// Event is one call of a hook.
type Event struct {
	Kind       Kind
	Name       string // It is the client's name for the event.
	Session    string
	Transcript string
	Dir        string
	Mode       string
	Turn       string // Only a client on which blocking a prompt would end the running turn sets it.
	Payload    []byte // It is the hook's whole input.

	ShellDir   bool // Dir is where the model's shell stands, which need not be the session's own folder.
	Background bool // The session runs under its client's daemon, whose parents and variables are another session's.

	Guest     bool   // A subagent or a session without a terminal calls, which takes no mail and is no agent.
	ToGuest   Output // It is all that a guest is told.
	Compacted bool   // With Started, the same conversation goes on.
	Dropped   bool   // With Started, mail that had no reply yet has left the context.
	Limited   bool   // With Failed, a usage limit was the cause.

	Prompt    string
	Ring      RingKind // With Prompted, it is set if the prompt is exactly a ring.
	Human     bool     // With Prompted, a person wrote the prompt.
	Revocable bool     // With Prompted, Esc can take the prompt back, and mail with it.
	LastText  string   // With Stopping, it holds the model's last words.
	// Completed says, with Stopping, that nothing cut the turn short. Gemini CLI cannot say so:
	// it also stops after Esc, and after it has put back a prompt that does not fit.
	Completed bool
}

// Answer is what a hook has to say.
type Answer struct {
	Context string // The model gets it. With Stopping, it makes the turn go on.
	Notice  string // The person is shown it.
	Block   string // With Prompted, it keeps the prompt from the model and says why.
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
	data, _ := json.Marshal(object) // Hooks answer only with strings, lists and objects.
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
