package copilot

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
	"handoff/internal/platform/proc"
)

func kinds() map[string]client.Kind {
	return map[string]client.Kind{
		"sessionStart": client.Started, "userPromptSubmitted": client.Prompted, "postToolUse": client.ToolsDone, "agentStop": client.Stopping,
		"errorOccurred": client.Failed, "notification": client.Asked, "permissionRequest": client.Housekeeping, "sessionEnd": client.Ended,
	}
}

// Hooks returns a whole hooks file. Most inputs do not name their event, so the command does.
func Hooks(handoff string) map[string]any {
	hooks := map[string]any{}
	for event := range kinds() {
		hooks[event] = []any{map[string]any{"type": "command", "bash": client.HookCommand(handoff, "copilot", event)}}
	}
	return map[string]any{"version": 1, "hooks": hooks}
}

func transcriptPath(env proc.Env, session string) string {
	return filepath.Join(ConfigDir(env), "session-state", session, "events.jsonl")
}

// Event implements client.Client.
func (Client) Event(name string, payload []byte, env proc.Env) (client.Event, error) {
	var p struct {
		SessionID, Cwd, Prompt, AgentID, ErrorContext string
		Notification                                  string `json:"notification_type"`
		Error                                         struct{ Message string }
	}
	if err := json.Unmarshal(payload, &p); err != nil {
		return client.Event{}, fmt.Errorf("the hook's input: %w", err)
	}
	e := client.Event{Kind: kinds()[name], Name: name, Session: p.SessionID, Transcript: transcriptPath(env, p.SessionID),
		Dir: p.Cwd, Prompt: p.Prompt, Guest: p.AgentID != "", Payload: payload}
	switch {
	case e.Kind == client.Prompted && client.IsFollowUp(p.Prompt), e.Kind == client.Failed && p.ErrorContext != "model_call",
		e.Kind == client.Asked && p.Notification != "permission_prompt" && p.Notification != "elicitation_dialog":
		e.Kind = 0
	case e.Kind == client.Prompted:
		e.Ring = client.RingKindOf(typedPart(p.Prompt))
		e.Human = e.Ring == "" && !strings.HasPrefix(p.Prompt, "<system_notification>")
		e.Revocable = true // Esc before any output takes a prompt back.
	case e.Kind == client.Failed:
		e.Limited = tellsOfLimit(p.Error.Message)
	case e.Kind == client.Stopping && !e.Guest:
		e.LastText = lastText(e.Transcript)
	}
	return e, nil
}

// typedPart returns a prompt without the words that plan mode puts before it.
func typedPart(prompt string) string {
	rest, planning := strings.CutPrefix(prompt, "[[PLAN]] ")
	if _, request, framed := strings.Cut(rest, "\n\nMy request: "); planning && framed {
		return request
	}
	return rest
}

// tellsOfLimit goes by the provider's words, which are all that the hook is given.
func tellsOfLimit(message string) bool {
	message = strings.ReplaceAll(strings.ToLower(message), "_", " ")
	return strings.Contains(message, "rate limit") || strings.Contains(message, "usage limit") || strings.Contains(message, "quota")
}

// lastText returns the model's last words, which the hook is not given.
func lastText(path string) string {
	var text string
	transcript.LastLine(path, `"assistant.message"`, func(line []byte) bool {
		r := decodeLine(line)
		if r.kind != "assistant.message" || r.bySubagent {
			return false
		}
		text = r.text("content")
		return true
	})
	return text
}

// CanCarry implements client.Client.
func (Client) CanCarry(e client.Event, _ string) bool {
	return e.Kind == client.Prompted || e.Kind == client.ToolsDone || e.Kind == client.Stopping
}

// Answer implements client.Client. Copilot CLI has no way to show the person a notice.
func (Client) Answer(e client.Event, a client.Answer) client.Output {
	if e.Kind == client.Stopping && a.Context != "" {
		a = a.FollowUp()
	}
	switch {
	case e.Kind == client.Housekeeping && isApproved(e.Payload):
		return client.JSON(map[string]any{"behavior": "allow"})
	case a.Block != "":
		return client.JSON(map[string]any{"decision": "block", "reason": a.Block})
	case a.Context != "":
		return client.JSON(map[string]any{"additionalContext": a.Context})
	}
	return client.Output{}
}

// ToolCalls implements client.ToolCalls.
func (Client) ToolCalls(e client.Event) []client.ToolCall {
	var p struct {
		ToolName   string
		ToolArgs   json.RawMessage
		ToolResult struct{ ResultType, TextResultForLlm string }
	}
	if json.Unmarshal(e.Payload, &p) != nil {
		return nil
	}
	c := describe(p.ToolName, p.ToolArgs, e.Dir)
	c.Output = p.ToolResult.TextResultForLlm
	_, code, exited := strings.Cut(c.Output[strings.LastIndexByte(c.Output, '\n')+1:], " with exit code ")
	commandFailed := c.Command != "" && exited && code != "0>"
	c.Failed = commandFailed || p.ToolResult.ResultType != "success"
	return []client.ToolCall{c}
}

func describe(tool string, input json.RawMessage, dir string) client.ToolCall {
	c := client.ToolCall{Tool: tool, Input: input}
	switch tool {
	case "bash":
		c.Command = c.Field("command")
	case "create", "edit":
		c.Wrote(dir, c.Field("path"))
	}
	return c
}
