package codex

import (
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/proc"
)

func kinds() map[string]client.Kind {
	return map[string]client.Kind{
		"SessionStart": client.Started, "UserPromptSubmit": client.Prompted, "PostToolUse": client.ToolsDone,
		"Stop": client.Stopping, "Interrupt": client.Interrupted, "PermissionRequest": client.Asked, "SessionEnd": client.Ended,
	}
}

// Event implements client.Client.
func (Client) Event(name string, payload []byte, _ proc.Env) (client.Event, error) {
	e, p, err := client.ReadPayload(name, payload, kinds())
	if e.Name == beforeTool {
		e.ToGuest = claimAsJoin(payload)
	}
	e.Turn = p.Turn
	e.Dropped = e.Compacted
	e.Completed = e.Kind == client.Stopping
	return e, err
}

// CanCarry refuses a text with <, > or & at the end of a turn, where Codex would escape them. A ring carries it instead.
func (Client) CanCarry(e client.Event, text string) bool {
	if e.Kind == client.Stopping {
		return !strings.ContainsAny(text, "<>&")
	}
	return e.Kind == client.Prompted || e.Kind == client.ToolsDone || e.Dropped
}

// Answer implements client.Client.
func (Client) Answer(e client.Event, a client.Answer) client.Output {
	if e.Kind == client.Stopping && a.Context != "" {
		// Codex rejects additionalContext here, and shows the person the reason by itself.
		a = client.Answer{Block: a.Context}
	}
	return client.JSON(a.Object(e.Name))
}
