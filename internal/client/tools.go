package client

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
)

// ToolCall is one call that the model made.
type ToolCall struct {
	Tool    string
	Input   json.RawMessage
	Command string   // what a shell tool ran
	Paths   []string // the files that an editing tool wrote, absolute
	Output  string   // what the model was told, if that is text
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
	_ = json.Unmarshal(p.Response, &call.Output) // some tools answer with an object
	var blocks []struct{ Text string }
	_ = json.Unmarshal(p.Response, &blocks) // and some with blocks of text
	for _, block := range blocks {
		call.Output += block.Text
	}
	if p.Tool == "Bash" {
		call.Command = call.Field("command")
	}
	return call
}

// Field returns a string of the call's input, or "".
func (c ToolCall) Field(name string) (value string) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(c.Input, &fields) == nil {
		_ = json.Unmarshal(fields[name], &value)
	}
	return value
}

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

// LastLine offers a transcript's lines that hold word to take, newest first, until it takes one.
// It looks at the last 2 MB at most, so its cost does not grow with the transcript.
func LastLine(path, word string, take func(line []byte) bool) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	info, err := f.Stat()
	for size := int64(32 << 10); err == nil && size <= 2<<20; size *= 8 {
		start := max(0, info.Size()-size)
		data := make([]byte, info.Size()-start)
		_, err = f.ReadAt(data, start)
		for len(data) > 0 {
			cut := bytes.LastIndexByte(data, '\n')
			if line := data[cut+1:]; (cut >= 0 || start == 0) && bytes.Contains(line, []byte(word)) && take(line) {
				return true
			}
			data = data[:max(cut, 0)]
		}
		if start == 0 {
			break
		}
	}
	return false
}
