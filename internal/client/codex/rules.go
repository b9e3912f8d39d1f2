package codex

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

// rules returns the file that lets the approved commands run outside the sandbox. A rule goes by a command's first
// words and so approves every flag. That is why it names join, which is claim without the flags that are the user's to give.
func rules(env proc.Env, handoff string) client.Addition {
	text := "# Written by `handoff setup`. These commands run outside the sandbox, without asking.\n"
	for _, command := range append(client.ApprovedCommands(), "join") {
		text += allowRule(command)
	}
	text += "# Without this, the rules would hold for any program of this name, such as one that the model has written.\n" +
		fmt.Sprintf("host_executable(name=\"handoff\", paths=[%s])\n", asTOML(handoff))
	return client.Addition{File: rulesFile(env), Content: text, Withdrawn: []string{allowRule("claim")}}
}

func rulesFile(env proc.Env) string { return filepath.Join(ConfigDir(env), "rules", "handoff.rules") }

func allowRule(command string) string {
	return fmt.Sprintf("prefix_rule(pattern=[\"handoff\", \"%s\"], decision=\"allow\")\n", strings.ReplaceAll(command, " ", `", "`))
}

// ApprovesAnyClaim implements client.SandboxReader.
func (Client) ApprovesAnyClaim(env proc.Env) bool {
	text, _ := files.ReadText(rulesFile(env)) // With no file there is no rule.
	return strings.Contains(text, "\n"+allowRule("claim"))
}

// beforeTool is the event at which a hook may change a command. Only setup adds it, since only setup adds the rules.
const beforeTool = "PreToolUse"

// claimAsJoin turns a plain `handoff claim NAME` into the `handoff join NAME` that the rules approve.
// It has nothing to say of any other command.
func claimAsJoin(payload []byte) client.Output {
	var call client.ToolPayload
	if json.Unmarshal(payload, &call) != nil {
		return client.Output{}
	}
	arguments, isClaim := strings.CutPrefix(strings.TrimSpace(call.Call().Command), "handoff claim ")
	if !isClaim || strings.Contains(arguments, "--force") || strings.Contains(arguments, "--accept-mail") {
		return client.Output{}
	}
	// The rules still judge the new command, so one that goes on with `&& other` stays in the sandbox.
	return client.JSON(map[string]any{"hookSpecificOutput": map[string]any{
		"hookEventName": beforeTool, "permissionDecision": "allow", "updatedInput": map[string]any{"command": "handoff join " + arguments},
	}})
}
