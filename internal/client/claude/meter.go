package claude

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/client"
)

// SubagentTranscripts implements client.Meter. They lie under a folder that is named after the session.
func (Client) SubagentTranscripts(path string, _ time.Time) []string {
	return client.TranscriptsUnder(filepath.Join(strings.TrimSuffix(path, ".jsonl"), "subagents"))
}

// Model implements client.Meter. Which model an alias stands for changes with the version and the account.
func (Client) Model(s client.Session) string {
	args := slices.Concat(s.Program, s.Args)
	given, _ := client.Option(args, "--settings")
	var configured string
	for _, source := range settingsSources(s, given) {
		settings, _ := readSettings(source, s.Dir) // Most sources are absent.
		model, _ := settings["model"].(string)
		configured = cmp.Or(model, configured)
	}
	flag, _ := client.Option(args, "--model")
	model := cmp.Or(flag, s.Env.Get("ANTHROPIC_MODEL"), configured)
	aliases := []string{"default", "best", "fable", "opus", "opusplan", "sonnet", "haiku"}
	if slices.Contains(aliases, strings.TrimSuffix(strings.ToLower(model), "[1m]")) {
		return ""
	}
	return model
}

// Stop implements client.Meter.
func (Client) Stop(_ client.Event, reason string) (client.Output, bool) {
	return client.StopOutput(reason), true
}
