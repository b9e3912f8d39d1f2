package gemini

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/redact"
)

// message is a line of the transcript that holds one. A message is written again whenever it changes.
type message struct {
	ID, Type       string
	Content        parts
	DisplayContent parts
	ToolCalls      []call
}

type historian struct {
	client.History
	// recent holds the ids of the latest texts and ended calls, which may come again.
	recent []string
	// handingOff says that /handoff was just typed. Its words follow as a prompt, and come with the notes.
	handingOff bool
}

// History implements client.TranscriptReader.
func (Client) History(r io.Reader) (*client.History, error) {
	h := &historian{}
	return &h.History, client.Lines(r, h.read)
}

func (h *historian) first(id string) bool {
	const remembered = 256
	if slices.Contains(h.recent, id) {
		return false
	}
	h.recent = append(h.recent[max(0, len(h.recent)-remembered):], id)
	return true
}

func (h *historian) read(line []byte) {
	var m message
	// A tool's result is also in the call's own record.
	if bytes.Contains(line, []byte(`"type":"user","content":[{"functionResponse"`)) || json.Unmarshal(line, &m) != nil {
		return
	}
	switch m.Type {
	case "user":
		if len(m.Content) > 0 && h.first(m.ID) {
			h.prompt(m)
		}
	case "gemini":
		if text := strings.TrimSpace(m.Content.String()); text != "" && !strings.HasPrefix(text, "[The previous response was interrupted") && h.first(m.ID) {
			h.handingOff = false
			h.Say(text)
		}
		for _, c := range m.ToolCalls {
			h.call(c)
		}
	}
}

// prompt takes the first part alone: the others are attached files and what hooks added.
func (h *historian) prompt(m message) {
	switch text := m.Content[0].Text; {
	case strings.Contains(text, "<state_snapshot>"):
		h.Summarise(text)
	case strings.HasPrefix(text, "<session_context>"), strings.HasPrefix(text, "<hook_context>"), client.IsFollowUp(text):
	case h.handingOff:
		h.handingOff = false
	case len(m.DisplayContent) > 0:
		h.Prompted(m.DisplayContent[0].Text)
	default:
		h.Prompted(text)
	}
}

func (h *historian) call(c call) {
	d := c.described("")
	ended := c.Status == "success" || c.Status == "error"
	if (ended || c.Status == "cancelled") && !h.first("call "+c.ID) {
		return
	}
	h.handingOff = c.Name == "activate_skill" && d.Field("name") == "handoff"
	var in struct {
		Background bool `json:"is_background"`
		Todos      []struct{ Description, Status string }
		Questions  []struct{ Question string }
	}
	_ = json.Unmarshal(c.Args, &in) // what a call lacks is left out
	output := strings.TrimSuffix(strings.TrimPrefix(c.Result.String(), "<untrusted_context>\n"), "\n</untrusted_context>")
	switch {
	case d.Command != "":
		run := h.Began(c.ID, d.Command)
		if ended && in.Background {
			h.Jobs = client.Opened(h.Jobs, c.ID, d.Command)
		} else if ended {
			h.Ended(run, c.Status == "error" || hasFailureCode(output), strings.TrimPrefix(output, "Output: "))
		}
	case c.Name == "ask_user" && len(in.Questions) > 0 && c.Status != "success":
		h.Questions = client.Opened(h.Questions, c.ID, in.Questions[0].Question)
	case c.Status != "success":
	case c.Name == "ask_user":
		h.Questions = client.Closed(h.Questions, c.ID)
		h.Prompted(output)
	case c.Name == "read_file" && redact.IsSecretFile(d.Field("file_path")):
		h.Expose(output)
	case c.Name == "write_todos":
		h.Tasks = nil
		for _, todo := range in.Todos {
			h.Tasks = append(h.Tasks, client.Task{Text: todo.Description, Status: todo.Status})
		}
	case len(d.Paths) > 0:
		h.Wrote(d.Paths[0])
	}
}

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
