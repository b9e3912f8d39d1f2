package codex

import (
	"path/filepath"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/settings"
)

const reviewNote = `Codex will ask once to review new hooks: trust the ones that run "handoff hook codex", which deliver its mail`

// Setup implements client.Installable.
func (Client) Setup(env proc.Env, handoff string) client.Setup {
	hook := []any{map[string]any{"type": "command", "command": client.HookCommand(handoff, "codex")}}
	hooks := map[string]any{beforeTool: []any{map[string]any{"matcher": "^Bash$", "hooks": hook}}}
	for event := range kinds() {
		hooks[event] = []any{map[string]any{"hooks": hook}}
	}
	server := map[string]any{"command": handoff, "args": []string{"mcp"}, "default_tools_approval_mode": "approve",
		"env_vars": []string{"HANDOFF_HOME", "HANDOFF_DROP", "XDG_STATE_HOME"}, "tool_timeout_sec": 600}
	serverEntry := settings.Entry{Path: []string{"mcp_servers", "handoff"}, Value: server, Command: handoff}
	config := filepath.Join(ConfigDir(env), "config.toml")
	s := client.Setup{
		Tested:      "0.177.3",
		Skills:      filepath.Join(env.Get("HOME"), ".agents", "skills"),
		Hooks:       client.Addition{File: hooksFile(env), Entries: client.HookEntries("codex", hooks)},
		Permissions: rules(env, handoff),
		MCP:         client.Addition{File: config, Entries: []settings.Entry{serverEntry}},
	}
	if text, _ := files.ReadText(config); !strings.Contains(text, "hooks.json:") {
		s.Pending, s.Fix = reviewNote, "codex"
	}
	return s
}

func hooksFile(env proc.Env) string { return filepath.Join(ConfigDir(env), "hooks.json") }

// isHooked reports whether the user's own hooks run handoff at this event. Codex would run a launch's as well.
func isHooked(env proc.Env, event string) bool {
	return client.HookedProgram(env, hooksFile(env), "codex", event) != ""
}
