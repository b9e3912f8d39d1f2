package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/redact"
)

// content is a message's or a tool result's: one text, or a list of blocks.
type content []oldBlock

type oldBlock struct {
	Type, Text, ID, Name string
	Call                 string `json:"tool_use_id"`
	Failed               bool   `json:"is_error"`
	Content              content
	Input                struct {
		Command, Description, Subject, Status, TaskID string
		File                                          string `json:"file_path"`
		Notebook                                      string `json:"notebook_path"`
		Job                                           string `json:"task_id"`
		Shell                                         string `json:"shell_id"`
		Todos                                         []struct{ Content, Status string }
		Questions                                     []struct{ Question string }
	}
}

// UnmarshalJSON keeps what it can: any tool may give one of these fields another type.
func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	_ = json.Unmarshal(data, (*[]oldBlock)(c))
	return nil
}

func (c content) String() string {
	var parts []string
	for _, b := range c {
		if b.Type == "text" {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n")
}

type historian struct {
	client.History
	// awaited holds the calls whose result is worth decoding, by their id.
	awaited map[string]oldBlock
}

// History implements client.TranscriptReader.
func (Client) History(r io.Reader) (*client.History, error) {
	h := &historian{awaited: map[string]oldBlock{}}
	return &h.History, client.Lines(r, h.read)
}

// field finds a key's first string without decoding the line. No string can forge it, since its quotes would be escaped.
func field(line []byte, key string) string {
	_, rest, _ := bytes.Cut(line, []byte(`"`+key+`":"`))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(value)
}

func between(text, open, end string) string {
	_, rest, _ := strings.Cut(text, open)
	inner, _, _ := strings.Cut(rest, end)
	return strings.TrimSpace(inner)
}

func (h *historian) read(line []byte) {
	has := func(word string) bool { return bytes.Contains(line, []byte(word)) }
	if !has(`"user"`) && !has(`"assistant"`) && !has(`"queued_command"`) {
		return
	}
	// Most of a transcript is the output of calls that went well, which nobody needs.
	if call := field(line, "tool_use_id"); call != "" && h.awaited[call].ID == "" && bytes.Count(line, []byte(`"tool_use_id"`)) == 1 &&
		!has(`"is_error":true`) && !has(`"backgroundTaskId"`) && has(`"tool_result"`) {
		if run := h.Run(call); run != nil {
			h.Ended(run, false, "")
		}
		return
	}
	var r struct {
		Type, Cwd                                                string
		IsSidechain, IsMeta, IsCompactSummary, IsAPIErrorMessage bool
		Origin                                                   struct{ Kind string }
		Message                                                  struct {
			Model   string
			Content content
		}
		Attachment struct {
			Type   string
			IsMeta bool
			Origin struct{ Kind string }
			Prompt content
		}
	}
	if json.Unmarshal(line, &r) != nil || r.IsSidechain {
		return
	}
	h.Dir = cmp.Or(h.Dir, r.Cwd)
	switch {
	case r.Type == "assistant" && !r.IsAPIErrorMessage && r.Message.Model != "<synthetic>":
		h.Say(r.Message.Content.String())
		for _, b := range r.Message.Content {
			if b.Type == "tool_use" {
				h.call(b)
			}
		}
	case r.Attachment.Type == "queued_command" && !r.Attachment.IsMeta: // it came while the model worked
		h.prompt(r.Attachment.Prompt.String(), r.Attachment.Origin.Kind)
	case r.Type != "user" || r.IsMeta:
	case r.IsCompactSummary:
		h.Summarise(r.Message.Content.String())
	default:
		h.prompt(r.Message.Content.String(), r.Origin.Kind)
		for _, b := range r.Message.Content {
			if b.Type == "tool_result" {
				h.result(b, cmp.Or(field(line, "backgroundTaskId"), field(line, "agentId")), has(`"async_launched"`) || has(`"backgroundTaskId"`))
			}
		}
	}
}

func (h *historian) prompt(text, origin string) {
	switch {
	case strings.HasPrefix(text, "<task-notification>"):
		if status := between(text, "<status>", "</status>"); status != "" && status != "running" {
			h.Jobs = client.Closed(h.Jobs, between(text, "<task-id>", "</task-id>"))
		}
	case origin != "" && origin != "human":
	case strings.HasPrefix(text, "<command-"):
		// Only a command with words can state a wish, and /handoff's own words come with the notes.
		name, words := between(text, "<command-name>", "</command-name>"), between(text, "<command-args>", "</command-args>")
		if words != "" && !strings.HasSuffix(name, "handoff") && !slices.Contains([]string{"/model", "/effort", "/rename", "/resume", "/compact"}, name) {
			h.Prompted(name + " " + words)
		}
	case strings.HasPrefix(text, "<local-command-"), strings.HasPrefix(text, "<bash-"), strings.HasPrefix(text, "[Request interrupted"):
	case text != "":
		h.Questions = nil
		h.Prompted(pasteTags().ReplaceAllString(text, ""))
	}
}

func (h *historian) call(b oldBlock) {
	in, await := b.Input, false
	switch b.Name {
	case "Bash", "PowerShell":
		await = client.ShowsSecrets(h.Began(b.ID, in.Command).Command)
	case "Read":
		await = redact.IsSecretFile(in.File)
	case "Edit", "Write", "MultiEdit", "NotebookEdit":
		h.Wrote(cmp.Or(in.File, in.Notebook))
	case "TaskCreate", "Agent", "Task":
		await = true
	case "TaskUpdate":
		if at := slices.IndexFunc(h.Tasks, func(t client.Task) bool { return t.ID == in.TaskID }); at >= 0 {
			h.Tasks[at] = client.Task{ID: in.TaskID, Text: cmp.Or(in.Subject, h.Tasks[at].Text), Status: cmp.Or(in.Status, h.Tasks[at].Status)}
		}
		h.Tasks = slices.DeleteFunc(h.Tasks, func(t client.Task) bool { return t.Status == "deleted" })
	case "TodoWrite":
		h.Tasks = nil
		for _, todo := range in.Todos {
			h.Tasks = append(h.Tasks, client.Task{Text: todo.Content, Status: todo.Status})
		}
	case "TaskStop", "KillShell":
		h.Jobs = client.Closed(h.Jobs, cmp.Or(in.Job, in.Shell))
	case "TaskOutput", "BashOutput":
		await = true
	case "AskUserQuestion":
		if await = len(in.Questions) > 0; await {
			h.Questions = client.Opened(h.Questions, b.ID, in.Questions[0].Question)
		}
	}
	if await {
		h.awaited[b.ID] = b
	}
}

// result follows the end of a call. If it only went into the background, job is its id there.
func (h *historian) result(b oldBlock, job string, background bool) {
	call, output := h.awaited[b.Call], b.Content.String()
	delete(h.awaited, b.Call)
	what := call.Input.Description
	if run := h.Run(b.Call); run != nil {
		what = run.Command
		if !background && !strings.HasPrefix(output, "The user doesn't want to proceed") {
			h.Ended(run, b.Failed, output)
		}
	}
	switch {
	case b.Failed:
	case background:
		h.Jobs = client.Opened(h.Jobs, job, what)
	case call.Name == "Read":
		h.Expose(output)
	case call.Name == "TaskCreate":
		h.Tasks = append(h.Tasks, client.Task{ID: between(output, "#", " "), Text: call.Input.Subject, Status: "pending"})
	case call.Name == "AskUserQuestion":
		h.Questions = client.Closed(h.Questions, b.Call)
		h.Prompted(output)
	case strings.HasSuffix(call.Name, "Output") && between(output, "<status>", "</status>") != "running":
		h.Jobs = client.Closed(h.Jobs, cmp.Or(call.Input.Job, call.Input.Shell))
	}
}
