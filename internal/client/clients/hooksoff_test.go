package clients

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/client"
)

func TestHooksOffFollowsEachClientsLayers(t *testing.T) {
	const off, on = `{"disableAllHooks": true}`, `{"disableAllHooks": false}`
	const codexOff = "[features]\nhooks = false\n"
	type files = map[string]string
	for _, c := range []struct {
		client, args, env string
		files             files
		want              string // a part of the reason, or "" if hooks run
	}{
		{client: "claude"},
		{client: "claude", files: files{".claude/settings.json": off}, want: "disableAllHooks from"},
		{client: "claude", files: files{".claude/settings.json": off, "shop/.claude/settings.json": on}},
		{client: "claude", files: files{"shop/.claude/settings.json": on, "shop/.claude/settings.local.json": off}, want: "settings.local.json"},
		{client: "claude", args: "--setting-sources user", files: files{"shop/.claude/settings.json": off}},
		{client: "claude", args: `--settings {"disableAllHooks":true}`, want: "--settings"},
		{client: "claude", args: "--bare", want: "--bare"},
		{client: "claude", env: "CLAUDE_CODE_SAFE_MODE=1", want: "CLAUDE_CODE_SAFE_MODE"},
		{client: "claude", files: files{".claude/settings.json": `{"allowManagedHooksOnly": true}`}},
		{client: "claude", files: files{".claude/remote-settings.json": `{"allowManagedHooksOnly": true}`}, want: "administrator"},
		{client: "claude", files: files{".claude/remote-settings.json": `{"strictPluginOnlyCustomization": ["hooks"]}`}, want: "strictPlugin"},
		{client: "claude", files: files{".claude/remote-settings.json": `{"strictPluginOnlyCustomization": ["mcp"]}`}},
		{client: "codex"},
		{client: "codex", files: files{".codex/config.toml": codexOff}, want: "features.hooks"},
		{client: "codex", files: files{".codex/config.toml": "features.codex_hooks = false"}, want: "codex_hooks"},
		{client: "codex", args: "--enable hooks", files: files{"shop/.codex/config.toml": codexOff}},
		{client: "codex", args: "-p quiet", files: files{".codex/quiet.config.toml": codexOff}, want: "quiet.config.toml"},
		{client: "codex", args: "--disable hooks", want: "--disable hooks"},
		{client: "codex", args: "--config=features.hooks=false", want: "features.hooks=false"},
		{client: "gemini"},
		{client: "gemini", files: files{".gemini/settings.json": `{"hooksConfig": {"disabled": ["handoff"]}}`}, want: "hooksConfig.disabled"},
		{client: "gemini", files: files{"shop/.gemini/settings.json": `{"hooksConfig": {"enabled": false}}`}, want: "enabled"},
		{client: "gemini", files: files{".gemini/settings.json": `{"hooksConfig": {"enabled": false}}`, "shop/.gemini/settings.json": `{"hooksConfig": {"enabled": true}}`}},
		{client: "copilot", files: files{".copilot/settings.json": off}},
		{client: "copilot", files: files{"shop/.github/copilot/settings.json": off}, want: "copilot/settings.json"},
		{client: "copilot", files: files{"shop/.claude/settings.json": off}, want: ".claude/settings.json"},
	} {
		home := t.TempDir()
		for name, text := range c.files {
			path := filepath.Join(home, name)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		session := client.Session{Dir: filepath.Join(home, "shop"), Args: strings.Fields(c.args), Env: []string{"HOME=" + home, c.env}}
		got := client.HooksOffIn(Named(c.client), session)
		if got.SwitchedOff() != (c.want != "") {
			t.Errorf("%+v gives %+v", c, got)
		} else if c.want != "" && !strings.Contains(got.Why, c.want) {
			t.Errorf("%+v gives the reason %q", c, got.Why)
		}
	}
}
