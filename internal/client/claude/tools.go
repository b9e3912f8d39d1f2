package claude

import (
	"cmp"
	"encoding/json"
	"slices"

	"handoff/internal/client"
)

// ToolCalls implements client.ToolCalls, for a batch and for the single call of PostToolUse.
func (Client) ToolCalls(e client.Event) (calls []client.ToolCall) {
	var batch struct {
		client.ToolPayload
		Calls []client.ToolPayload `json:"tool_calls"`
	}
	if json.Unmarshal(e.Payload, &batch) != nil {
		return nil
	}
	if batch.Tool != "" {
		batch.Calls = append(batch.Calls, batch.ToolPayload)
	}
	for _, p := range batch.Calls {
		call := p.Call()
		if slices.Contains([]string{"Edit", "MultiEdit", "Write", "NotebookEdit"}, call.Tool) {
			call.Wrote(e.Dir, cmp.Or(call.Field("file_path"), call.Field("notebook_path")))
		}
		call.Failed = tellsOfFailure(call.Output)
		calls = append(calls, call)
	}
	return calls
}

// tellsOfFailure goes by the words that the model is given, since a batch has no flag for it.
func tellsOfFailure(output string) bool {
	return hasAnyPrefix(output, "Exit code ", "<tool_use_error>", "Permission to use ", "Permission for this ",
		refusalStart, "PreToolUse:", "Command timed out", "[Request interrupted", "File does not exist")
}
