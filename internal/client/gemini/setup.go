package gemini

import (
	"path/filepath"

	"handoff/internal/client"
	"handoff/internal/platform/proc"
)

// Setup implements client.Installable. Gemini CLI also reads Codex's skills folder, and warns of a skill that it finds twice.
func (Client) Setup(env proc.Env, handoff string) client.Setup {
	file := filepath.Join(ConfigDir(env), "settings.json")
	return client.Setup{
		Tested:      "0.72.0",
		Skills:      filepath.Join(filepath.Dir(ConfigDir(env)), ".agents", "skills"),
		Hooks:       client.Addition{File: file, Entries: client.HookEntries("gemini", Hooks(handoff))},
		Permissions: client.Addition{File: filepath.Join(ConfigDir(env), "policies", "handoff.toml"), Content: Policy()},
		Folders:     Folders(env),
		MCP:         client.Addition{File: file, Entries: client.ServerEntry(Server(handoff))},
	}
}
