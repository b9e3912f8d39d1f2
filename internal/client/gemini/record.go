package gemini

import (
	"bytes"
	"encoding/json"
	"strings"

	"handoff/internal/client"
)

// parts is a message's content: one text, one part or a list of parts.
type parts []part

type part struct {
	Text             string
	FunctionResponse *struct {
		Response struct{ Output, Error any }
	}
}

// UnmarshalJSON keeps what it can.
func (p *parts) UnmarshalJSON(data []byte) error {
	*p = parts{{}}
	switch data[0] {
	case '"':
		_ = json.Unmarshal(data, &(*p)[0].Text)
	case '{':
		_ = json.Unmarshal(data, &(*p)[0])
	default:
		_ = json.Unmarshal(data, (*[]part)(p))
	}
	return nil
}

// String is all that the model reads of them.
func (p parts) String() string {
	var texts []string
	for _, part := range p {
		text := part.Text
		if result := part.FunctionResponse; result != nil {
			output, _ := result.Response.Output.(string)
			failure, _ := result.Response.Error.(string)
			text = output + failure
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "\n")
}

// call is a tool call, as the model's message holds it.
type call struct {
	ID, Name, Status string
	Args             json.RawMessage
	Result           parts
}

func (c call) described(dir string) client.ToolCall {
	d := client.ToolCall{Tool: c.Name, Input: c.Args}
	switch c.Name {
	case "run_shell_command":
		d.Command = d.Field("command")
	case "write_file", "replace":
		d.Wrote(dir, d.Field("file_path"))
	}
	return d
}

// Record implements client.Client.
func (Client) Record(line []byte, _ bool) client.Record {
	// Esc and an API error take the prompt back. Nothing else removes messages between a prompt and its reply.
	if bytes.HasPrefix(line, []byte(`{"$rewindTo"`)) || bytes.HasPrefix(line, []byte(`{"$patch"`)) && bytes.Contains(line, []byte(`"removeIds"`)) {
		return client.Record{Mark: client.Forgotten}
	}
	if !bytes.Contains(line, []byte(`"user"`)) && !bytes.Contains(line, []byte(`"gemini"`)) {
		return client.Record{}
	}
	var r struct {
		Type    string
		Content parts
	}
	if json.Unmarshal(line, &r) != nil {
		return client.Record{}
	}
	switch r.Type {
	case "user":
		return client.Record{Mark: client.Given, Text: r.Content.String()}
	case "gemini":
		return client.Record{Mark: client.Replied}
	}
	return client.Record{}
}
