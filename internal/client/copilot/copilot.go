// Package copilot holds all that is known of GitHub Copilot CLI.
package copilot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

// Client is Copilot CLI.
type Client struct{}

// Traits implements client.Client.
func (Client) Traits() client.Traits {
	return client.Traits{
		Name: "copilot", Program: []string{"copilot"}, SessionVar: "COPILOT_AGENT_SESSION_ID", KeepEnv: []string{"COPILOT_HOME"},
		NestedEnv: []string{"COPILOT_AGENT_SESSION_ID", "COPILOT_CLI", "COPILOT_LOADER_PID"},
		Install:   "npm install -g @github/copilot",

		LateHooks: true,
	}
}

// ConfigDir is where the user's settings and transcripts are.
func ConfigDir(env proc.Env) string {
	return cmp.Or(env.Get("COPILOT_HOME"), filepath.Join(env.Get("HOME"), ".copilot"))
}

// HooksFile is where Hooks go for all of the user's sessions.
func HooksFile(env proc.Env) string { return filepath.Join(ConfigDir(env), "hooks", "handoff.json") }

// Server is our entry under mcpServers.
func Server(handoff string) map[string]any {
	return map[string]any{"type": "local", "command": handoff, "args": []any{"mcp"}, "tools": []any{"*"}}
}

// Launch gives the hooks as a plugin, unless the user's settings have them: both would run.
// Copilot CLI fires no hook before its first prompt, so that prompt is a ring unless there is another.
func (c Client) Launch(l client.Launch) (client.Command, error) {
	documents := l.Home.Documents(l.Scope) // A successor reads its document there.
	command := client.Command{Args: append([]string{"--add-dir", documents}, c.dutyArgs(l)...)}
	if client.HookedProgram(l.Env, HooksFile(l.Env), "copilot", "agentStop") == "" {
		plugin := filepath.Join(l.Files, "copilot-plugin")
		if err := writePlugin(plugin, l.Handoff); err != nil {
			return client.Command{}, fmt.Errorf("write the hooks for Copilot CLI: %w", err)
		}
		command.Args = append(command.Args, "--plugin-dir", plugin)
	}
	if l.Resume != "" {
		command.Args = append(command.Args, "--resume="+l.Resume)
	}
	theirs, args := client.Option(l.Args, "-i", "--interactive")
	prompt := cmp.Or(l.Prompt, theirs)
	// With its hooks off, a ring would only cost a turn.
	if prompt == "" && c.HooksOff(l.Session) == nil {
		prompt = client.NewRing(client.ByLaunch)
	}
	if prompt != "" {
		command.Args = append(command.Args, "--interactive="+prompt)
	}
	command.Args = append(command.Args, args...)
	return command, os.MkdirAll(documents, 0o700)
}

func writePlugin(dir, handoff string) error {
	hooks, err := json.MarshalIndent(Hooks(handoff), "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := files.Write(filepath.Join(dir, "plugin.json"), []byte(`{"name": "handoff"}`+"\n"), 0o600); err != nil {
		return err
	}
	return files.Write(filepath.Join(dir, "hooks.json"), hooks, 0o600)
}

// Status implements client.Client. Copilot CLI does not say what it is doing.
func (Client) Status(client.Session) (client.Status, bool) { return client.Status{}, false }

// Refusal implements client.Client. Copilot CLI has no setting for outside messages.
func (Client) Refusal(client.Session) string { return "" }

// RingMethods has only keys: its one other way is experimental.
func (Client) RingMethods(client.Session) []client.RingMethod {
	return []client.RingMethod{client.TypedRing()}
}
