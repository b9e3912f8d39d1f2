package gemini

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

func kinds() map[string]client.Kind {
	return map[string]client.Kind{
		"SessionStart": client.Started, "BeforeAgent": client.Prompted, "AfterTool": client.ToolsDone,
		"AfterAgent": client.Stopping, "Notification": client.Asked, "SessionEnd": client.Ended,
	}
}

// Hooks returns our entry for each event, as it goes under "hooks" in the settings.
func Hooks(handoff string) map[string]any {
	hooks := map[string]any{}
	for event := range kinds() {
		hook := map[string]any{"name": "handoff", "type": "command", "command": client.HookCommand(handoff, "gemini")}
		hooks[event] = []any{map[string]any{"hooks": []any{hook}}}
	}
	return hooks
}

// Event implements client.Client.
func (Client) Event(name string, payload []byte, _ proc.Env) (client.Event, error) {
	e, _, err := client.ReadPayload(name, payload, kinds())
	if err != nil || e.Kind == client.ToolsDone {
		return e, err
	}
	var p struct {
		Response     string `json:"prompt_response"`
		Notification string `json:"notification_type"`
	}
	err = json.Unmarshal(payload, &p)
	switch {
	case e.Kind == client.Prompted && client.IsFollowUp(e.Prompt), e.Kind == client.Asked && p.Notification != "ToolPermission":
		e.Kind = 0
	case e.Kind == client.Stopping:
		e.LastText = p.Response
	case e.Transcript != "":
		e.Transcript = fullest(filepath.Dir(e.Transcript), e.Session, e.Transcript)
	}
	return e, err
}

// fullest returns the largest of a session's files in dir, else otherwise. After --resume the first hooks name a stub,
// while the conversation goes on in its old file.
func fullest(dir, session, otherwise string) string {
	entries, _ := os.ReadDir(dir)
	path, size := otherwise, int64(-1)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), "-"+session[:min(8, len(session))]+".jsonl") {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Size() > size {
			path, size = filepath.Join(dir, entry.Name()), info.Size()
		}
	}
	return path
}

// CanCarry keeps text with < or > for the end of the turn, the one event whose text is not escaped.
func (Client) CanCarry(e client.Event, text string) bool {
	switch {
	case e.Kind == client.Stopping:
		return true
	case strings.ContainsAny(text, "<>"):
		return false
	case e.Kind == client.ToolsDone:
		return ownCall(e)
	}
	return e.Kind == client.Prompted
}

// ownCall reports whether the session's own model made the call. A subagent's hooks look just the same,
// but its calls are not in this transcript.
func ownCall(e client.Event) (own bool) {
	var p client.ToolPayload
	var input any
	if json.Unmarshal(e.Payload, &p) != nil || json.Unmarshal(p.Input, &input) != nil {
		return false
	}
	client.LastLine(e.Transcript, `"toolCalls"`, func(line []byte) bool {
		var r struct{ ToolCalls []call }
		if json.Unmarshal(line, &r) != nil || len(r.ToolCalls) == 0 {
			return false
		}
		own = slices.ContainsFunc(r.ToolCalls, func(c call) bool {
			var args any
			return c.Name == p.Tool && json.Unmarshal(c.Args, &args) == nil && reflect.DeepEqual(args, input)
		})
		return true
	})
	return own
}

// Answer implements client.Client.
func (Client) Answer(e client.Event, a client.Answer) client.Output {
	// What a start hook says after /clear never reaches the model, so it waits here for the next prompt.
	unsaid := filepath.Join(a.Session.Files, "after-clear")
	switch {
	case e.Kind == client.Stopping && a.Context != "":
		a = a.FollowUp()
	case a.Session.Files == "":
	case e.Kind == client.Started && cleared(e):
		if os.MkdirAll(a.Session.Files, 0o700) == nil && files.Write(unsaid, []byte(a.Context), 0o600) == nil {
			a.Context = ""
		}
	case e.Kind == client.Started:
		_ = os.Remove(unsaid) // there is none, as a rule
	case e.Kind == client.Prompted && a.Block == "":
		if text, err := os.ReadFile(unsaid); err == nil && os.Remove(unsaid) == nil {
			a.Context = strings.TrimSuffix(string(text)+"\n\n"+a.Context, "\n\n")
		}
	}
	return client.JSON(a.Object(e.Name))
}

func cleared(e client.Event) bool {
	var p client.Payload
	return json.Unmarshal(e.Payload, &p) == nil && p.Source == "clear"
}

// ToolCalls implements client.ToolCalls.
func (Client) ToolCalls(e client.Event) []client.ToolCall {
	var p client.ToolPayload
	var response struct {
		Content parts `json:"llmContent"`
		Error   any
	}
	if json.Unmarshal(e.Payload, &p) != nil || json.Unmarshal(p.Response, &response) != nil {
		return nil
	}
	c := call{Name: p.Tool, Args: p.Input}.described(e.Dir)
	c.Output = response.Content.String()
	c.Failed = response.Error != nil || c.Command != "" && hasFailureCode(c.Output)
	return []client.ToolCall{c}
}

// hasFailureCode goes by a line that the shell tool adds only for a failure.
func hasFailureCode(output string) bool { return strings.Contains(output, "\nExit Code: ") }
