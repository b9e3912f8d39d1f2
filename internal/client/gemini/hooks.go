package gemini

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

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

// noResponse is what Gemini CLI gives its hook in place of a reply, if the model has said nothing.
const noResponse = "[no response text]"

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
		if p.Response != noResponse {
			e.LastText = p.Response
		}
	case e.Transcript != "":
		e.Transcript = largestFile(filepath.Dir(e.Transcript), e.Session, e.Transcript)
	}
	return e, err
}

// CanCarry keeps text with < or > for the end of the turn, the one event whose text is not escaped.
func (Client) CanCarry(e client.Event, text string) bool {
	switch {
	case e.Kind == client.Stopping:
		return true
	case strings.ContainsAny(text, "<>"):
		return false
	case e.Kind == client.ToolsDone:
		return isOwnCall(e)
	}
	return e.Kind == client.Prompted
}

// Answer implements client.Client.
func (Client) Answer(e client.Event, a client.Answer) client.Output {
	if e.Kind == client.Stopping && a.Context != "" {
		a = a.FollowUp()
	} else if a.Session.Files != "" {
		a.Context = contextAcrossClear(e, a)
	}
	return client.JSON(a.Object(e.Name))
}

// contextAcrossClear returns the context to give now. What a start hook says after /clear never reaches the model,
// so it waits in a file for the next prompt.
func contextAcrossClear(e client.Event, a client.Answer) string {
	waiting := filepath.Join(a.Session.Files, "after-clear")
	switch {
	case e.Kind == client.Started && followsClear(e):
		if os.MkdirAll(a.Session.Files, 0o700) == nil && files.Write(waiting, []byte(a.Context), 0o600) == nil {
			return ""
		}
	case e.Kind == client.Started:
		_ = os.Remove(waiting) // As a rule there is no such file.
	case e.Kind == client.Prompted && a.Block == "":
		if text, err := os.ReadFile(waiting); err == nil && os.Remove(waiting) == nil {
			return strings.TrimSuffix(string(text)+"\n\n"+a.Context, "\n\n")
		}
	}
	return a.Context
}

func followsClear(e client.Event) bool {
	var p client.Payload
	return json.Unmarshal(e.Payload, &p) == nil && p.Source == "clear"
}

// ToolCalls implements client.ToolCalls.
func (Client) ToolCalls(e client.Event) []client.ToolCall {
	var p client.ToolPayload
	if json.Unmarshal(e.Payload, &p) != nil {
		return nil
	}
	response := gjson.ParseBytes(p.Response)
	if !response.IsObject() {
		return nil
	}
	call := client.ToolCall{Tool: p.Tool, Input: p.Input, Output: textOf(response.Get("llmContent"))}
	switch call.Tool {
	case "run_shell_command":
		call.Command = call.Field("command")
	case "write_file", "replace":
		call.Wrote(e.Dir, call.Field("file_path"))
	}
	commandFailed := call.Command != "" && hasFailureCode(call.Output)
	call.Failed = commandFailed || response.Get("error").Type != gjson.Null
	return []client.ToolCall{call}
}

// hasFailureCode goes by a line that the shell tool adds only for a failure.
func hasFailureCode(output string) bool { return strings.Contains(output, "\nExit Code: ") }
