package gemini

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/client"
)

// SubagentTranscripts implements client.Meter. They lie in a folder that is named after the session.
func (Client) SubagentTranscripts(path string, _ time.Time) []string {
	session := sessionIn(path)
	if session == "" {
		return nil
	}
	return client.TranscriptsUnder(filepath.Join(filepath.Dir(path), filepath.Base(session)))
}

// Model implements client.Meter. Under an alias such as auto or pro, Gemini CLI picks the model for each request.
func (Client) Model(s client.Session) string {
	flag, _ := client.Option(slices.Concat(s.Program, s.Args), "-m", "--model")
	model := cmp.Or(flag, s.Env.Get("GEMINI_MODEL"))
	if strings.HasPrefix(model, "auto") || slices.Contains([]string{"pro", "flash", "flash-lite"}, model) {
		return ""
	}
	return model
}

// Stop implements client.Meter. A subagent goes on regardless.
func (Client) Stop(e client.Event, reason string) (client.Output, bool) {
	return client.StopOutput(reason), isOwnCall(e)
}
