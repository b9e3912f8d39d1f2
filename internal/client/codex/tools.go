package codex

import (
	"encoding/json"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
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
		for _, path := range patchedFiles(call.Field("command")) {
			call.Wrote(e.Dir, path)
		}
	}
	return []client.ToolCall{call}
}

// commandFailed asks the transcript, since the hook is given a command's output but not its exit code.
func commandFailed(path, id string) bool {
	failed := false
	transcript.LastLine(path, `"CommandExecution"`, func(line []byte) bool {
		item, _ := decodeLine(line).item()
		if item.Get("id").Str != id {
			return false
		}
		failed = item.Get("exit_code").Int() != 0
		return true
	})
	return failed
}
