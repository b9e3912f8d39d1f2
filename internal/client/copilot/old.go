package copilot

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"time"

	"handoff/internal/client"
	"handoff/internal/platform/redact"
)

type historian struct {
	client.History
	running map[string]client.ToolCall
}

// History implements client.TranscriptReader. The model's task list is not in the transcript, but in a database of the client's.
func (Client) History(r io.Reader) (*client.History, error) {
	h := &historian{running: map[string]client.ToolCall{}}
	return &h.History, client.Lines(r, h.read)
}

func (h *historian) read(line []byte) {
	if !holdsAny(line, `"session.start"`, `"session.compaction_complete"`, `"user.message"`, `"assistant.message"`, `"tool.execution_`) {
		return
	}
	r := parse(line)
	switch data := r.Data; r.Type {
	case "session.start":
		h.Dir = data.Context.Cwd
	case "session.compaction_complete":
		h.Summarise(data.SummaryContent)
	case "user.message":
		if data.Source == "" && !client.IsFollowUp(data.Content) {
			h.Questions = nil
			h.Prompted(data.Content)
		}
	case "assistant.message":
		h.Say(data.Content)
	case "tool.execution_start":
		c := describe(data.ToolName, data.Arguments, h.Dir)
		h.running[data.ToolCallID] = c
		if c.Command != "" {
			h.Began(data.ToolCallID, c.Command)
		} else if c.Tool == "ask_user" {
			h.Questions = client.Opened(h.Questions, data.ToolCallID, c.Field("question")+c.Field("message"))
		}
	case "tool.execution_complete":
		h.ended(r)
	}
}

func (h *historian) ended(r oldRecord) {
	id, output := r.Data.ToolCallID, r.Data.Result.Content
	c := h.running[id]
	delete(h.running, id)
	switch run, shell := h.Run(id), r.Data.ShellExecution; {
	case run != nil && !r.Data.Success:
		h.Ended(run, true, r.Data.Error.Message)
	case run != nil && shell != nil:
		h.Ended(run, shell.ExitCode != 0, output)
	case !r.Data.Success:
	case c.Tool == "ask_user":
		h.Questions = client.Closed(h.Questions, id)
		h.Prompted(output)
	case c.Tool == "view" && redact.IsSecretFile(c.Field("path")):
		h.Expose(output)
	case len(c.Paths) > 0:
		h.Wrote(c.Paths[0])
	}
}

// oldRecord is a line of events.jsonl.
type oldRecord struct {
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
func parse(line []byte) (r oldRecord) {
	if _ = json.Unmarshal(line, &r); r.AgentID != "" {
		r.Type = ""
	}
	return r
}

func holdsAny(line []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(line, []byte(word)) })
}
