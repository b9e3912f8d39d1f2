package copilot

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"handoff/internal/client"
)

// record is a line of events.jsonl.
type record struct {
	Type, ID, ParentID, AgentID string
	Timestamp                   time.Time
	Data                        struct {
		Content, TransformedContent, Source, Model, Message string
		SummaryContent, ToolCallID, ToolName                string
		Arguments                                           json.RawMessage
		Success                                             bool
		Context                                             struct{ Cwd string }
		Result                                              struct{ Content string }
		Error                                               struct{ Message string }
		ShellExecution                                      *struct{ ExitCode int }
	}
}

// parse gives no type to a torn line, or to a subagent's. A field of another type is only left out.
func parse(line []byte) (r record) {
	if _ = json.Unmarshal(line, &r); r.AgentID != "" {
		r.Type = ""
	}
	return r
}

func holdsAny(line []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(line, []byte(word)) })
}

// Record implements client.Client. A hook's output is also in hook.end, whether or not the model gets it.
// A prompt that Esc takes back is cut from the file; one that stays is followed by a reply, an error or an abort.
func (Client) Record(line []byte, chain bool) client.Record {
	if !chain && !holdsAny(line, `"user.message"`, `"tool.execution_complete"`, `"assistant.message"`, `"session.error"`) {
		return client.Record{}
	}
	r := parse(line)
	record := client.Record{ID: r.ID, Parent: r.ParentID}
	switch {
	case r.Type == "user.message":
		record.Mark, record.Text = client.Given, r.Data.Content+"\n"+r.Data.TransformedContent
	case r.Type == "tool.execution_complete":
		record.Mark, record.Text = client.Given, r.Data.Result.Content
	case r.Type == "assistant.message" && r.Data.Model != "": // the client writes some itself
		record.Mark = client.Replied
	case r.Type == "session.error", r.Type == "abort":
		record.Mark, record.Resets = client.Errored, client.ResetTime(r.Data.Message, r.Timestamp.Local())
	}
	return record
}
