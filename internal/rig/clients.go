package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// A Client is a real agent program, at the version that scripts/tools.txt pins.
type Client string

// The clients, by the names of their programs.
const (
	Claude  Client = "claude"
	Codex   Client = "codex"
	Gemini  Client = "gemini"
	Copilot Client = "copilot"
)

// Settings files that tests may change before they start the client.
const (
	ClaudeSettings = "~/.claude/settings.json"
	CodexConfig    = "~/.codex/config.toml"
	GeminiSettings = "~/.gemini/settings.json"
)

const madeUpKey = "sk-ant-made-up-for-a-scripted-model"

// With puts real clients on the World's PATH, set up to talk to its Model and
// to trust its repository. `go test -short` leaves such tests out.
func With(clients ...Client) Option {
	return func(o *options) { o.clients = append(o.clients, clients...) }
}

var (
	turns   = make(chan struct{}, runtime.NumCPU()+1)
	hasTurn sync.Map
)

// takeTurn limits how many tests run real clients at once.
func takeTurn(t testing.TB) {
	t.Helper()
	admitClients(t)
	// A second World of one test, or of its subtests, must not wait for the first.
	test, _, _ := strings.Cut(t.Name(), "/")
	_, parent := hasTurn.Load(test)
	if _, own := hasTurn.Load(t.Name()); own || parent {
		return
	}
	turns <- struct{}{}
	hasTurn.Store(t.Name(), true)
	t.Cleanup(func() {
		hasTurn.Delete(t.Name())
		<-turns
	})
}

func (w *World) install(c Client) {
	w.T.Helper()
	w.must(os.Symlink(Tool(w.T, string(c)), filepath.Join(w.Bin, string(c))))
	url := w.Model.URL + "/" + string(c)
	switch c {
	case Claude:
		w.Setenv("ANTHROPIC_API_KEY", madeUpKey)
		w.Setenv("ANTHROPIC_BASE_URL", url)
		w.Setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
		w.SetJSON("~/.claude.json", true, "hasCompletedOnboarding")
		w.SetJSON("~/.claude.json", []string{madeUpKey[len(madeUpKey)-20:]}, "customApiKeyResponses", "approved")
		// The default mode asks a server that the scripted model does not imitate.
		w.SetJSON(ClaudeSettings, object{"defaultMode": "default", "allow": []string{"Bash"}}, "permissions")
		w.SetJSON("~/.claude.json", true, "hasSeenAutoDefaultNudge")
		w.SetJSON(ClaudeSettings, true, "skipDangerousModePermissionPrompt")
	case Codex:
		w.Setenv("SCRIPTED_KEY", madeUpKey)
		w.Write(CodexConfig, fmt.Sprintf(`model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[features]
daemon_updates = false

[model_providers.scripted]
name = "scripted"
base_url = %q
env_key = "SCRIPTED_KEY"
wire_api = "responses"
`, url+"/v1"))
	case Gemini:
		w.Setenv("GEMINI_API_KEY", madeUpKey)
		w.Setenv("GOOGLE_GEMINI_BASE_URL", url)
		w.SetJSON(GeminiSettings, object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false}, "general")
		w.SetJSON(GeminiSettings, false, "privacy", "usageStatisticsEnabled")
		w.SetJSON(GeminiSettings, "gemini-api-key", "security", "auth", "selectedType")
		w.SetJSON(GeminiSettings, "gemini-2.5-pro", "model", "name")
	case Copilot:
		w.Setenv("COPILOT_OFFLINE", "true")
		w.Setenv("COPILOT_AUTO_UPDATE", "false")
		w.Setenv("COPILOT_MODEL", "scripted")
		w.Setenv("COPILOT_PROVIDER_BASE_URL", url+"/v1")
		w.Setenv("COPILOT_PROVIDER_API_KEY", madeUpKey)
	}
}

// TrustFolder makes the clients trust a folder without a dialog, as New does for the
// repository. Call it once for a folder, before a client runs.
func (w *World) TrustFolder(dir string) {
	w.T.Helper()
	dir = w.Path(dir)
	w.trusted = append(w.trusted, dir)
	for _, c := range w.clients {
		switch c {
		case Claude:
			w.SetJSON("~/.claude.json", true, "projects", dir, "hasTrustDialogAccepted")
		case Codex:
			w.Write(CodexConfig, w.Read(CodexConfig)+fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", dir))
		case Gemini:
			w.SetJSON("~/.gemini/trustedFolders.json", "TRUST_FOLDER", dir)
		case Copilot:
			w.SetJSON("~/.copilot/config.json", w.trusted, "trustedFolders")
		}
	}
}

// SetJSON sets one value in a JSON file, making the file and the objects above the value.
func (w *World) SetJSON(path string, value any, keys ...string) {
	w.T.Helper()
	root := object{}
	if w.Exists(path) {
		w.must(json.Unmarshal([]byte(w.Read(path)), &root))
	}
	at := root
	for _, key := range keys[:len(keys)-1] {
		inner, ok := at[key].(object)
		if !ok {
			inner = object{}
			at[key] = inner
		}
		at = inner
	}
	at[keys[len(keys)-1]] = value
	text, err := json.MarshalIndent(root, "", "  ")
	w.must(err)
	w.Write(path, string(text)+"\n")
}

func (c Client) shellCall(command string) (tool string, input object) {
	switch c {
	case Codex: // By default Codex stops waiting for a command after 10 s.
		return "exec_command", object{"cmd": command, "yield_time_ms": 30000}
	case Gemini:
		return "run_shell_command", object{"command": command}
	case Copilot:
		return "bash", object{"command": command, "description": "Run a command"}
	default:
		return "Bash", object{"command": command}
	}
}

// prompt matches a client's screen once it takes input.
func (c Client) prompt() string {
	switch c {
	case Codex:
		return `(?m)^› (?s:.*)scripted`
	case Gemini:
		return `Type your message`
	case Copilot:
		return `(?m)^(❯ *\n─|\S?▄+\n┃ *\n)`
	default:
		return `❯\x{a0}`
	}
}
