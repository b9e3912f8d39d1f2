package codex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"

	"handoff/internal/client"
)

type rollout struct {
	Type    string
	Payload struct {
		Type, Cwd, Message, Name, Arguments string
		Call                                string `json:"call_id"`
		Output                              any
		Item                                struct {
			Type, ID, Status string
			Content          texts
			Command          []string
			Output           string `json:"aggregated_output"`
			Exit             *int   `json:"exit_code"`
			Changes          map[string]struct{}
		}
	}
}

// History implements client.TranscriptReader. It reads the clean items, since the raw ones mix AGENTS.md into the person's prompts.
func (Client) History(r io.Reader) (*client.History, error) {
	h := &client.History{}
	return h, client.Lines(r, func(line []byte) {
		has := func(word string) bool { return bytes.Contains(line, []byte(word)) }
		var record rollout
		if (slices.ContainsFunc([]string{`"item_completed"`, `"function_call"`, `"session_meta"`, `"compacted"`, stillRunning}, has) ||
			len(h.Questions) > 0) && json.Unmarshal(line, &record) == nil {
			follow(h, &record)
		}
	})
}

// stillRunning stands in the output of a command that Codex has stopped waiting for.
const stillRunning = "Process running with session ID"

func follow(h *client.History, r *rollout) {
	p, item := &r.Payload, &r.Payload.Item
	switch {
	case r.Type == "session_meta":
		h.Dir = cmp.Or(h.Dir, p.Cwd)
	case r.Type == "compacted":
		h.Summarise(p.Message)
	case p.Type == "function_call":
		oldCalled(h, p.Call, p.Name, p.Arguments)
	case p.Type == "function_call_output":
		output, _ := p.Output.(string)
		if run := h.Run(p.Call); run != nil && !run.Ended && strings.Contains(output, stillRunning) {
			h.Jobs = client.Opened(h.Jobs, run.ID, run.Command)
		}
		h.Questions = client.Closed(h.Questions, p.Call)
	case p.Type != "item_completed":
	case item.Type == "UserMessage":
		// The words of $handoff come with the notes.
		if text := item.Content.String(); !strings.HasPrefix(text+" ", "$handoff ") {
			h.Questions = nil
			h.Prompted(text)
		}
	case item.Type == "AgentMessage":
		h.Say(item.Content.String())
	case item.Type == "CommandExecution" && len(item.Command) > 0 && item.Status != "declined":
		h.Jobs = client.Closed(h.Jobs, item.ID)
		h.Ended(h.Began(item.ID, item.Command[len(item.Command)-1]), item.Status == "failed" || item.Exit != nil && *item.Exit != 0, item.Output)
	case item.Type == "FileChange" && item.Status == "completed":
		for _, path := range slices.Sorted(maps.Keys(item.Changes)) {
			h.Wrote(path)
		}
	}
}

func oldCalled(h *client.History, id, tool, arguments string) {
	var in struct {
		Cmd       string
		Plan      []struct{ Step, Status string }
		Questions []struct{ Question string }
	}
	switch {
	case json.Unmarshal([]byte(arguments), &in) != nil:
	case tool == "exec_command" && !strings.HasPrefix(in.Cmd, "apply_patch"):
		h.Began(id, in.Cmd)
	case tool == "update_plan":
		h.Tasks = nil
		for _, step := range in.Plan {
			h.Tasks = append(h.Tasks, client.Task{Text: step.Step, Status: step.Status})
		}
	case tool == "request_user_input" && len(in.Questions) > 0:
		h.Questions = client.Opened(h.Questions, id, in.Questions[0].Question)
	}
}

type texts []struct{ Text string }

func (t texts) String() string {
	var parts []string
	for _, part := range t {
		parts = append(parts, part.Text)
	}
	return strings.Join(parts, "\n")
}
