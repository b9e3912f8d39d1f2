package claude

import (
	"cmp"
	"path/filepath"
	"slices"

	"handoff/internal/client"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/settings"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
)

// Setup implements client.Installable.
func (Client) Setup(env proc.Env, handoff string) client.Setup {
	own, err := config.Load(home.OrNone(env.Get), "")
	if err != nil {
		own = config.Defaults() // Setup and doctor report the error themselves.
	}
	var rules []settings.Entry
	forSessionsStartedByHand := []any{"Bash(handoff claim:*)", "Bash(handoff join:*)", "mcp__handoff"}
	for _, rule := range slices.Concat(Allowed(), ReviewAllowed(own), forSessionsStartedByHand) {
		rules = append(rules, settings.Entry{Path: []string{"permissions", "allow"}, Value: rule, Item: true})
	}
	// Taking a live agent's name and letting outside mail in are the user's to decide.
	for _, rule := range []string{"Bash(handoff claim *--force*)", "Bash(handoff claim *--accept-mail*)"} {
		rules = append(rules, settings.Entry{Path: []string{"permissions", "ask"}, Value: rule, Item: true})
	}
	s := client.Setup{
		Tested:      "2.1.358",
		Skills:      filepath.Join(ConfigDir(env), "skills"),
		Hooks:       client.Addition{File: userSettings(env), Entries: client.HookEntries("claude", Hooks(handoff))},
		Permissions: client.Addition{File: userSettings(env), Entries: rules},
		MCP: client.Addition{File: filepath.Join(cmp.Or(env.Get("CLAUDE_CONFIG_DIR"), env.Get("HOME")), ".claude.json"),
			Entries: client.ServerEntry(map[string]any{"type": "stdio", "command": handoff, "args": []string{"mcp"}})},
	}
	if theirs, _ := readSettings(userSettings(env), ""); theirs["disableAllHooks"] == true {
		s.Pending = "Claude Code runs no hook until you remove disableAllHooks from " + userSettings(env)
		s.Fix = "${EDITOR:-vi} " + plain.Shell(userSettings(env))
	}
	return s
}

func userSettings(env proc.Env) string { return filepath.Join(ConfigDir(env), "settings.json") }

// hookProgram is the program for a launch's hooks. Claude Code runs two hooks as one only if their commands
// are equal, so a copy of handoff that the user's own hooks name goes first.
func hookProgram(l client.Launch) string {
	return cmp.Or(client.HookedProgram(l.Env, userSettings(l.Env), "claude", "Stop"), l.Handoff)
}
