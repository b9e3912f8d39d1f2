// Package gemini holds all that is known of Gemini CLI.
package gemini

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

// Client is Gemini CLI.
type Client struct{}

// Traits implements client.Client. Its shell commands are not told their session's id.
func (Client) Traits() client.Traits {
	return client.Traits{
		Name: "gemini", Program: []string{"gemini"}, KeepEnv: []string{"GEMINI_CLI_HOME", "GEMINI_CLI_TRUSTED_FOLDERS_PATH"},
		NestedEnv:   []string{"GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_SESSION_ID"},
		PasteSettle: 200 * time.Millisecond,
		Install:     "npm install -g @google/gemini-cli",
	}
}

// ConfigDir is where the user's settings, policies and transcripts are.
func ConfigDir(env proc.Env) string {
	return filepath.Join(cmp.Or(env.Get("GEMINI_CLI_HOME"), env.Get("HOME")), ".gemini")
}

// Launch can add no hook, since Gemini CLI has no flag for one. Only an unattended session gets a policy.
func (c Client) Launch(l client.Launch) (client.Command, error) {
	duty, err := c.dutyArgs(l)
	if err != nil {
		return client.Command{}, err
	}
	command := client.Command{Args: slices.Concat(l.Args, duty)}
	documents := l.Home.Documents(l.Scope)
	mayBeSuccessor := l.Prompt != "" || l.Resume != ""
	if mayBeSuccessor && files.Exists(documents) && trustsDocuments(l) {
		command.Args = append(command.Args, "--include-directories="+documents)
	}
	if l.Resume != "" {
		command.Args = append(command.Args, "--resume="+l.Resume)
	}
	if l.Prompt != "" {
		command.Args = append(command.Args, "--prompt-interactive="+l.Prompt)
	}
	hooked := func(dir string) bool {
		return client.HookedProgram(l.Env, filepath.Join(dir, "settings.json"), "gemini", "AfterAgent") != ""
	}
	if !hooked(ConfigDir(l.Env)) && !hooked(filepath.Join(l.Dir, ".gemini")) {
		command.Notes = append(command.Notes, "Gemini CLI takes hooks only from its settings: "+
			"until you run `handoff setup`, it is rung to fetch its mail and asks you each time")
	}
	return command, nil
}

// Policy is a policy file that lets the approved commands and the MCP tools run without a question.
func Policy() string {
	var prefixes []string
	for _, verb := range append(client.ApprovedCommands(), "join") {
		prefixes = append(prefixes, fmt.Sprintf("%q", "handoff "+verb))
	}
	return `# Written by handoff setup, and removed by handoff uninstall.
[[rule]]
toolName = "run_shell_command"
commandPrefix = [` + strings.Join(prefixes, ", ") + `]
decision = "allow"
priority = 100

# Only a plain claim: taking a live agent's name and letting outside mail in are yours to decide.
[[rule]]
toolName = "run_shell_command"
commandRegex = 'handoff claim \w[\w-]*"'
decision = "allow"
priority = 100

# This is a rule of its own because Gemini CLI refuses a pattern with an optional group.
[[rule]]
toolName = "run_shell_command"
commandRegex = 'handoff claim \w[\w-]* --scope[ =]\w[\w-]*"'
decision = "allow"
priority = 100

[[rule]]
mcpName = "handoff"
toolName = "*"
decision = "allow"
priority = 100
`
}

// Server is our entry under mcpServers.
func Server(handoff string) map[string]any {
	return map[string]any{"command": handoff, "args": []any{"mcp"}}
}

// Status implements client.Client. Gemini CLI does not say what it is doing.
func (Client) Status(client.Session) (client.Status, bool) { return client.Status{}, false }

// Refusal implements client.Client. Gemini CLI has no setting for outside messages.
func (Client) Refusal(client.Session) string { return "" }

// RingMethods has only keys: nothing else starts a turn.
func (Client) RingMethods(client.Session) []client.RingMethod {
	return []client.RingMethod{client.TypedRing()}
}
