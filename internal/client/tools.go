package client

import (
	"encoding/json"
	"path/filepath"

	"github.com/tidwall/gjson"
)

// ToolCall is one call that the model made.
type ToolCall struct {
	Tool    string
	Input   json.RawMessage
	Command string   // A shell tool ran it.
	Paths   []string // An editing tool wrote these files. They are absolute.
	Output  string   // It is what the model was told, if that is text.
	Failed  bool
}

// ToolCalls is a Client that can say which calls a ToolsDone event ends.
type ToolCalls interface {
	ToolCalls(e Event) []ToolCall
}

// CallsOf returns the calls that an event ends. Other events, and other clients, have none.
func CallsOf(c Client, e Event) []ToolCall {
	if reader, ok := c.(ToolCalls); ok && e.Kind == ToolsDone {
		return reader.ToolCalls(e)
	}
	return nil
}

// ToolPayload is a call in the form that Claude Code defined and other clients follow.
type ToolPayload struct {
	ID       string          `json:"tool_use_id"`
	Tool     string          `json:"tool_name"`
	Input    json.RawMessage `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`
}

// Call fills in what such a call means on every client.
func (p ToolPayload) Call() ToolCall {
	call := ToolCall{Tool: p.Tool, Input: p.Input}
	_ = json.Unmarshal(p.Response, &call.Output) // Some tools answer with an object instead.
	var blocks []struct{ Text string }
	_ = json.Unmarshal(p.Response, &blocks) // Others answer with blocks of text.
	for _, block := range blocks {
		call.Output += block.Text
	}
	if p.Tool == "Bash" {
		call.Command = call.Field("command")
	}
	return call
}

// Field returns a string of the call's input, or "".
func (c ToolCall) Field(name string) string { return gjson.GetBytes(c.Input, name).Str }

// Wrote adds a path, which may be relative to dir.
func (c *ToolCall) Wrote(dir, path string) {
	if path == "" {
		return
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	c.Paths = append(c.Paths, path)
}
