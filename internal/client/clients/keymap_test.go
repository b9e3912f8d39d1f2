package clients

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/client"
	"handoff/internal/platform/proc"
)

func TestTheSubmitKeyFollowsTheUsersKeymap(t *testing.T) {
	const codexF5 = "[tui.keymap.composer]\nsubmit = [\"f5\", \"ctrl-s\"]\n"
	for _, test := range []struct {
		client, file, content string
		args                  []string
		want                  string
	}{
		{client: "codex", want: "enter"},
		{client: "codex", file: ".codex/config.toml", content: codexF5, want: "f5,ctrl-s"},
		{client: "codex", file: ".codex/config.toml", content: "tui.keymap.global.submit = 'f7'", want: "f7"},
		{client: "codex", file: ".codex/config.toml", content: "tui.keymap.global.submit = 'f7'\n" + codexF5, want: "f5,ctrl-s"},
		{client: "codex", file: ".codex/config.toml", content: "tui.keymap.composer.submit = []", want: ""},
		{client: "codex", file: ".codex/config.toml", content: codexF5, args: []string{"-c", "tui.keymap.composer.submit=f8", "-c", "model=x"}, want: "f8"},
		{client: "codex", file: ".codex/work.config.toml", content: codexF5, args: []string{"-p", "work"}, want: "f5,ctrl-s"},
		{client: "codex", file: ".codex/work.config.toml", content: codexF5, want: "enter"},
		{client: "codex", file: "shop/.codex/config.toml", content: codexF5, want: "f5,ctrl-s"},
		{client: "claude", file: ".claude/keybindings.json", content: "{", want: "enter"},
		{client: "claude", file: ".claude/keybindings.json", want: "enter",
			content: `{"bindings": [{"context": "Chat", "bindings": {"f5": "chat:submit"}}, {"context": "Select", "bindings": {"enter": null}}]}`},
		{client: "claude", file: ".claude/keybindings.json", want: "alt+enter",
			content: `{"bindings": [{"context": "Chat", "bindings": {"Return": null, "meta+enter": "chat:submit"}}]}`},
		{client: "gemini", file: ".gemini/keybindings.json", content: `[{"command": "input.submit", "key": "f5"}]`, want: "enter,f5"},
		{client: "gemini", file: ".gemini/keybindings.json", want: "f5",
			content: "[ // mine\n" + `{"command": "-input.submit", "keys": ["enter"]}, {"command": "input.submit", "key": "F5"},]`},
		{client: "gemini", file: ".gemini/keybindings.json", content: `[{"command": "input.newline", "key": "enter"}]`, want: ""},
		{client: "opencode", want: "enter"},
		{client: "opencode", file: ".config/opencode/tui.jsonc", content: `{"keybinds": {"input_submit": "ctrl+return,f6"}} // mine`, want: "ctrl+return,f6"},
		{client: "copilot", want: "enter"},
	} {
		home := t.TempDir()
		if test.file != "" {
			path := filepath.Join(home, test.file)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(test.content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		session := client.Session{Env: proc.Env{"HOME=" + home}, Dir: filepath.Join(home, "shop"), Args: test.args}
		if got := strings.Join(client.SubmitKeys(Named(test.client), session), ","); got != test.want {
			t.Errorf("%s %q with %s submits by %q, want %q", test.client, test.args, test.content, got, test.want)
		}
	}
}
