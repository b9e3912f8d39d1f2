package gemini

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"handoff/internal/client"
	"handoff/internal/platform/screen"
)

// Delegating implements client.Delegator. Gemini CLI writes a call down before it runs it, and a subagent's calls go to another file.
func (Client) Delegating(s client.Session) bool {
	var delegated, callsUs bool
	client.LastLine(s.Transcript, `"toolCalls"`, func(line []byte) bool {
		var r struct {
			ToolCalls []struct {
				Name, Status string
				Args         json.RawMessage
			}
		}
		if json.Unmarshal(line, &r) != nil || len(r.ToolCalls) == 0 {
			return false
		}
		for _, c := range r.ToolCalls {
			switch {
			case c.Status != "scheduled" && c.Status != "executing":
			case c.Name == "invoke_agent":
				delegated = true
			case strings.Contains(c.Name, "handoff"), bytes.Contains(c.Args, []byte("handoff")):
				callsUs = true
			}
		}
		return true
	})
	return delegated && !callsUs
}

var jobCount = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)\d+ Background process(es)? *$`) })

// ShowsJob implements client.JobShower. Gemini CLI counts its jobs just above the input.
func (Client) ShowsJob(s screen.Screen) bool {
	return jobCount().MatchString(s.Text(s.CursorY-4, s.CursorY))
}
