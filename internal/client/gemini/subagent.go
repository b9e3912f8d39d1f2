package gemini

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
	"handoff/internal/platform/screen"
)

// Delegating implements client.Delegator. Gemini CLI writes a call down before it runs it, and a subagent's calls go to another file.
func (Client) Delegating(s client.Session) bool {
	var delegated, callsUs bool
	for _, call := range latestCalls(s.Transcript) {
		name, status := call.Get("name").Str, call.Get("status").Str
		switch {
		case status != "scheduled" && status != "executing":
		case name == "invoke_agent":
			delegated = true
		case strings.Contains(name, "handoff"), strings.Contains(call.Get("args").Raw, "handoff"):
			callsUs = true
		}
	}
	return delegated && !callsUs
}

// isOwnCall reports whether the session's own model made the call. A subagent's hooks look just the same,
// but its calls are not in this transcript.
func isOwnCall(e client.Event) bool {
	var p client.ToolPayload
	if json.Unmarshal(e.Payload, &p) != nil || len(p.Input) == 0 {
		return false
	}
	input := gjson.ParseBytes(p.Input).Value()
	return slices.ContainsFunc(latestCalls(e.Transcript), func(call gjson.Result) bool {
		return call.Get("name").Str == p.Tool && reflect.DeepEqual(call.Get("args").Value(), input)
	})
}

// latestCalls returns the calls of the last message in a transcript that has any.
func latestCalls(path string) []gjson.Result {
	var calls []gjson.Result
	transcript.LastLine(path, `"toolCalls"`, func(line []byte) bool {
		calls = decodeLine(line).toolCalls.Array()
		return len(calls) > 0
	})
	return calls
}

var jobCount = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)\d+ Background process(es)? *$`) })

// ShowsJob implements client.JobShower. Gemini CLI counts its jobs just above the input.
func (Client) ShowsJob(s screen.Screen) bool {
	return jobCount().MatchString(s.Text(s.CursorY-4, s.CursorY))
}
