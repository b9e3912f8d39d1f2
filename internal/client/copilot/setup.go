package copilot

import (
	"encoding/json"
	"path/filepath"

	"handoff/internal/client"
	"handoff/internal/platform/proc"
)

// Setup implements client.Installable. It approves no command, so Copilot CLI asks before the first.
func (Client) Setup(env proc.Env, handoff string) client.Setup {
	hooks, _ := json.MarshalIndent(Hooks(handoff), "", "  ") // They hold only strings and a number.
	return client.Setup{
		Tested: "1.0.102",
		Skills: filepath.Join(ConfigDir(env), "skills"),
		Hooks:  client.Addition{File: HooksFile(env), Content: string(hooks) + "\n"},
		MCP:    client.Addition{File: filepath.Join(ConfigDir(env), "mcp-config.json"), Entries: client.ServerEntry(Server(handoff))},
	}
}
