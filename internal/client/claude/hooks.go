package claude

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/proc"
)

// kinds names the events. PostToolBatch takes the place of PostToolUse: it fires once for parallel calls, and after failed ones too.
func kinds() map[string]client.Kind {
	return map[string]client.Kind{
		"SessionStart": client.Started, "UserPromptSubmit": client.Prompted, "PostToolBatch": client.ToolsDone,
		"Stop": client.Stopping, "StopFailure": client.Failed, "PermissionRequest": client.Asked, "SessionEnd": client.Ended,
		"PreToolUse": client.Housekeeping, "CwdChanged": client.Housekeeping, "FileChanged": client.Housekeeping,
	}
}

// Hooks returns our entry for each event. The command is the same wherever it is given, so Claude Code runs it once.
func Hooks(handoff string) map[string]any {
	hooks := map[string]any{}
	for event := range maps.Keys(kinds()) {
		hook := map[string]any{"type": "command", "command": client.HookCommand(handoff, "claude")}
		if event == "FileChanged" {
			hook["asyncRewake"] = true
		}
		group := map[string]any{"hooks": []any{hook}}
		if event == "PreToolUse" {
			var each []any // A condition names only one tool.
			for _, call := range []string{"Bash(handoff *)", "mcp__handoff__inbox", "mcp__plugin_handoff_handoff__inbox"} {
				hook["if"] = call
				each = append(each, maps.Clone(hook))
			}
			group["matcher"], group["hooks"] = "Bash|mcp__.*handoff__inbox", each
		}
		hooks[event] = []any{group}
	}
	return hooks
}

// Event implements client.Client.
func (Client) Event(name string, payload []byte, env proc.Env) (client.Event, error) {
	e, p, err := client.ReadPayload(name, payload, kinds())
	e.Guest = e.Guest || strings.HasPrefix(env.Get("CLAUDE_CODE_ENTRYPOINT"), "sdk")
	e.ShellDir, e.Background = true, inBackground(env)
	e.Limited = p.Error == "rate_limit" || p.Error == "billing_error"
	if strings.HasPrefix(e.Prompt, "<task-notification>") {
		e.Human, e.Ring = false, client.RingKindOf(fileRingIn(e.Prompt))
	}
	if e.Name == "PreToolUse" && p.Subagent != "" {
		e.ToGuest = refuseInbox(payload)
	}
	// The skill also serves a session that is no agent, so this is all that the hook does then.
	if e.Name == "PreToolUse" && !e.Guest && followsSkill(shellCall(e), client.Session{Dir: e.Dir, Env: env, Transcript: e.Transcript}) {
		e.Kind, e.ToGuest = 0, allowCall()
	}
	e.Revocable = e.Ring == client.ByKeys
	e.Completed = e.Kind == client.Stopping
	return e, err
}

// refuseInbox keeps a subagent from taking its parent's mail. Only a hook can tell them apart: their commands have the same environment.
func refuseInbox(payload []byte) client.Output {
	var call struct {
		Tool  string `json:"tool_name"`
		Input struct {
			Command string
			Peek    bool
		} `json:"tool_input"`
	}
	_ = json.Unmarshal(payload, &call) // What cannot be read is no call of inbox.
	byShell := strings.Contains(call.Input.Command, "handoff inbox") && !strings.Contains(call.Input.Command, "--peek")
	byTool := strings.HasSuffix(call.Tool, "handoff__inbox") && !call.Input.Peek
	if !byShell && !byTool {
		return client.Output{}
	}
	return client.JSON(map[string]any{"hookSpecificOutput": map[string]any{"hookEventName": "PreToolUse", "permissionDecision": "deny",
		"permissionDecisionReason": "A subagent takes no mail. Peek to look at it: --peek, or the tool's argument peek."}})
}

// fileRingIn returns the one line inside the prompt that a file ring makes, or "" if the prompt holds anything more.
func fileRingIn(prompt string) string {
	_, inner, _ := strings.Cut(prompt, "</task-notification>\n<system-reminder>\n")
	inner, closed := strings.CutSuffix(strings.TrimSpace(inner), "</system-reminder>")
	_, line, _ := strings.Cut(inner, `": `)
	if !closed || strings.Count(prompt, "<task-notification>") != 1 {
		return ""
	}
	return line
}

// CanCarry keeps mail off a person's prompt, which Esc or Up takes back along with the mail and without a trace.
func (Client) CanCarry(e client.Event, _ string) bool {
	return e.Kind == client.ToolsDone || e.Kind == client.Stopping || e.Ring != ""
}

// Answer implements client.Client.
func (Client) Answer(e client.Event, a client.Answer) client.Output {
	object := a.Object(e.Name)
	switch e.Name {
	case "PreToolUse":
		if approves(shellCall(e), a.Session) {
			return allowCall()
		}
	case "FileChanged":
		return fileRing(e, a.Session)
	case "SessionStart", "CwdChanged": // A change of directory drops the watch.
		specific := map[string]any{"hookEventName": e.Name, "watchPaths": []string{ringFile(a.Session)}}
		if a.Context != "" {
			specific["additionalContext"] = a.Context
		}
		object["hookSpecificOutput"] = specific
		_ = os.MkdirAll(filepath.Dir(ringFile(a.Session)), 0o700) // Without the folder, the next way to ring is used.
	}
	return client.JSON(object)
}

// fileRing exits 2, which makes an asyncRewake hook start a turn with its stderr.
func fileRing(e client.Event, s client.Session) client.Output {
	var changed struct {
		Path string `json:"file_path"`
	}
	if json.Unmarshal(e.Payload, &changed) != nil || changed.Path != ringFile(s) {
		return client.Output{}
	}
	line, err := os.ReadFile(changed.Path)
	if err != nil || client.RingKindOf(string(line)) == "" {
		return client.Output{}
	}
	return client.Output{Stderr: line, Exit: 2}
}
