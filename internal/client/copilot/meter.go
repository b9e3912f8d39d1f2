package copilot

import (
	"cmp"
	"slices"
	"time"

	"handoff/internal/client"
)

// SubagentTranscripts implements client.Meter. A subagent's requests are in the session's own file.
func (Client) SubagentTranscripts(string, time.Time) []string { return nil }

// Model implements client.Meter.
func (Client) Model(s client.Session) string {
	flag, _ := client.Option(slices.Concat(s.Program, s.Args), "--model")
	if model := cmp.Or(flag, s.Env.Get("COPILOT_MODEL")); model != "auto" {
		return model
	}
	return ""
}

// Stop implements client.Meter. No hook of Copilot CLI can end a turn, so the model is only told.
func (Client) Stop(_ client.Event, reason string) (client.Output, bool) {
	return client.JSON(map[string]any{"additionalContext": reason}), false
}
