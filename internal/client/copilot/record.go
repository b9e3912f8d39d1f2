package copilot

import (
	"bytes"
	"encoding/json"
	"slices"

	"handoff/internal/client"
)

// record is a line of events.jsonl.
type record struct {
	Type, AgentID string
	Data          struct {
		Content, TransformedContent, Source, Model string
		SummaryContent, ToolCallID, ToolName       string
		Arguments                                  json.RawMessage
		Success                                    bool
		Context                                    struct{ Cwd string }
		Result                                     struct{ Content string }
		Error                                      struct{ Message string }
		ShellExecution                             *struct{ ExitCode int }
	}
}

// parse returns nothing of a torn line, or of a subagent's. A field of another type is only left out.
func parse(line []byte) (r record) {
	if _ = json.Unmarshal(line, &r); r.AgentID != "" {
		return record{}
	}
	return r
}

func holdsAny(line []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(line, []byte(word)) })
}

// Record implements client.Client. A hook's output is also in hook.end, whether or not the model gets it.
func (Client) Record(line []byte, _ bool) client.Record {
	if !holdsAny(line, `"user.message"`, `"tool.execution_complete"`, `"assistant.message"`) {
		return client.Record{}
	}
	switch r := parse(line); {
	case r.Type == "user.message":
		return client.Record{Mark: client.Given, Text: r.Data.Content + "\n" + r.Data.TransformedContent}
	case r.Type == "tool.execution_complete":
		return client.Record{Mark: client.Given, Text: r.Data.Result.Content}
	case r.Type == "assistant.message" && r.Data.Model != "": // the client writes some itself
		return client.Record{Mark: client.Replied}
	}
	return client.Record{}
}
