package codex

import (
	"encoding/json"
	"strings"

	"handoff/internal/client"
)

// ToolCalls implements client.ToolCalls.
func (Client) ToolCalls(e client.Event) []client.ToolCall {
	var p client.ToolPayload
	if json.Unmarshal(e.Payload, &p) != nil || p.Tool == "" {
		return nil
	}
	call := p.Call()
	switch p.Tool {
	case "Bash":
		call.Failed = commandFailed(e.Transcript, p.ID)
	case "apply_patch":
		call.Failed = !strings.HasPrefix(call.Output, "Exit code: 0") && !strings.HasPrefix(call.Output, "Success")
		for line := range strings.Lines(call.Field("command")) {
			for _, heading := range []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "} {
				if path, ok := strings.CutPrefix(line, heading); ok {
					call.Wrote(e.Dir, strings.TrimSpace(path))
				}
			}
		}
	}
	return []client.ToolCall{call}
}

// commandFailed asks the transcript, since the hook is given a command's output but not its exit code.
func commandFailed(transcript, id string) bool {
	var record struct {
		Payload struct {
			Item struct {
				ID   string
				Exit int `json:"exit_code"`
			}
		}
	}
	return client.LastLine(transcript, `"CommandExecution"`, func(line []byte) bool {
		record.Payload.Item.Exit = 0
		return json.Unmarshal(line, &record) == nil && record.Payload.Item.ID == id
	}) && record.Payload.Item.Exit != 0
}
