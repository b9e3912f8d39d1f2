// Package transcript turns the file in which a client records a session into one stream of entries: the dialogue as the
// person had it, the tool calls with their outcomes, and the tokens that were used.
//
// The package knows no client. Each client supplies a Format, which decodes its records. Read does the rest: it finds
// the records in damaged lines, leaves out what the person took back, and holds one record in memory at a time.
// Nothing here removes secrets.
package transcript

import "time"

// Speaker says who wrote an entry's text.
type Speaker string

// The speakers.
const (
	Person  Speaker = "person"
	Model   Speaker = "model"
	Tool    Speaker = "tool"
	Handoff Speaker = "handoff"
)

// Kind says what an entry is.
type Kind string

// The kinds of entry that make up the dialogue.
const (
	Prompt       Kind = "prompt"        // The person typed or queued Text. The prompt that starts a successor is Handoff's.
	Refusal      Kind = "refusal"       // The person typed Text while refusing Call.
	Answer       Kind = "answer"        // The person answered Question with Text, which includes the meaning of a chosen option.
	Reply        Kind = "reply"         // The model said Text.
	ProposedPlan Kind = "proposed plan" // The model put the plan in Text before the person.
	ApprovedPlan Kind = "approved plan" // The person approved the model's plan in Text, which may also be kept in File.
	Summary      Kind = "summary"       // A compaction replaced the conversation with Text, which some clients do not record.
	Mail         Kind = "mail"          // Handoff gave the model mail or a notice.
	Ring         Kind = "ring"          // Handoff started a turn.
)

// The kinds of entry that tell of the work.
const (
	CallBegan    Kind = "call"   // The model made Call.
	CallEnded    Kind = "result" // Call has an Outcome, and Text is its output. A call that went to the Background may end again.
	JobEnded     Kind = "job"    // The background job named by Call.Job has ended.
	TasksChanged Kind = "tasks"  // Tasks is now the model's whole list.
	TokensUsed   Kind = "usage"  // A request to the model cost Usage.
)

// IsDialogue reports whether entries of this kind are something that the person, the model or handoff said.
func (k Kind) IsDialogue() bool {
	switch k {
	case CallBegan, CallEnded, JobEnded, TasksChanged, TokensUsed:
		return false
	}
	return true
}

// Entry is one thing that happened in a session. Its Kind says which of the fields below Text are set.
type Entry struct {
	Kind    Kind
	Speaker Speaker
	Time    time.Time // It is zero if the client recorded none.
	// Start and End are the offsets of the line that the entry came from. Both are zero for an entry from an earlier file.
	Start, End int64
	Text       string

	Question string
	File     string
	Call     Call
	Tasks    []Task
	Usage    Usage
}

// Outcome says how a tool call ended.
type Outcome string

// The outcomes. A call that has not ended has none.
const (
	Succeeded  Outcome = "succeeded"
	Failed     Outcome = "failed"
	Refused    Outcome = "refused"    // The person or a rule did not let it run.
	Cancelled  Outcome = "cancelled"  // It was interrupted, or dropped because a parallel call failed.
	Background Outcome = "background" // It goes on as a job.
)

// Call is one use of a tool. If its beginning was not read, only ID and Outcome may be known.
type Call struct {
	ID, Tool    string
	Command     string   // A shell tool runs it.
	Description string   // The model gave it to a subagent's task.
	Reads       string   // A viewing tool prints this file.
	Writes      []string // An editing tool writes these files, if it succeeds.
	Questions   []string // The call asks them of the person.
	Outcome     Outcome
	Job         string // It names the job that a call in the Background became, if the client will record its end.
}

// Task is an item of the model's own list.
type Task struct{ ID, Text, Status string }

// Usage is the cost of one request to a model, in tokens. No token is in two of its counts.
//
// Clients record a request more than once. Entries of one session with the same ID are the same request, and the last
// one has the final counts. A fork that copies records keeps their IDs.
type Usage struct {
	ID, Model                            string
	Input, CacheRead, CacheWrite, Output int
	LongLived                            int  // This part of CacheWrite is kept for an hour, which costs more.
	Subagent                             bool // A subagent made the request.
}

// Sent returns the tokens that the model was given, cached or not.
func (u Usage) Sent() int { return u.Input + u.CacheRead + u.CacheWrite }

// Said returns an entry at the place and time of e, in which a speaker says a text.
func (e Entry) Said(speaker Speaker, kind Kind, text string) Entry {
	return Entry{Kind: kind, Speaker: speaker, Time: e.Time, Start: e.Start, End: e.End, Text: text}
}

// Began returns an entry at the place and time of e, in which the model makes a call.
func (e Entry) Began(call Call) Entry {
	entry := e.Said(Model, CallBegan, "")
	entry.Call = call
	return entry
}

// Ended returns an entry at the place and time of e, in which a call ends.
func (e Entry) Ended(call Call, outcome Outcome, output string) Entry {
	entry := e.Said(Tool, CallEnded, output)
	entry.Call = call
	entry.Call.Outcome = outcome
	return entry
}

// Refused returns an entry at the place and time of e, in which the person says why a call must not run.
func (e Entry) Refused(call Call, words string) Entry {
	entry := e.Said(Person, Refusal, words)
	entry.Call = call
	entry.Call.Outcome = Refused
	return entry
}

// Answered returns an entry at the place and time of e, in which the person answers a question.
func (e Entry) Answered(question, answer string) Entry {
	entry := e.Said(Person, Answer, answer)
	entry.Question = question
	return entry
}

// Listed returns an entry at the place and time of e, in which the model's list becomes tasks.
func (e Entry) Listed(tasks []Task) Entry {
	entry := e.Said(Model, TasksChanged, "")
	entry.Tasks = tasks
	return entry
}

// Used returns an entry at the place and time of e that counts a request's tokens.
func (e Entry) Used(usage Usage) Entry {
	entry := e.Said(Model, TokensUsed, "")
	entry.Usage = usage
	return entry
}
