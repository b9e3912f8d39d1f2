package succession

import (
	"bytes"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lineage"
)

// WhyStopped returns why a session that holds no name may not go on after a prompt or a tool call, or "" if it may.
// Clients start turns by themselves, as when a usage limit resets or a background job ends, and the old session
// would then work beside its successor in one worktree.
func WhyStopped(s *delivery.Service, e client.Event) (string, error) {
	// The session that launched its own successor still has to tell the person so.
	if e.Kind == client.ToolsDone && bytes.Contains(e.Payload, []byte("handoff next")) {
		return "", nil
	}
	succeeded, err := lineage.WasSucceeded(s.DB, e.Session)
	if err != nil {
		return "", err
	}
	if !succeeded {
		return "", nil
	}
	if e.Kind == client.ToolsDone {
		return "handoff: a successor has taken over this session's work. Change nothing more, and end your turn.", nil
	}
	return "handoff: a successor has taken over this session's work (see `handoff chain`), so close it. " +
		"To work here all the same, give it a name: type `!handoff claim NAME`", nil
}
