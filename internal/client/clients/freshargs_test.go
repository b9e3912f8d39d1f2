package clients

import (
	"strings"
	"testing"

	"handoff/internal/client"
)

func TestAfreshDropsAFirstPromptWhereverItStands(t *testing.T) {
	for _, test := range []struct{ client, args, want string }{
		{"claude", "--model opus PROMPT", "--model opus"},
		{"claude", "--model=opus PROMPT --verbose", "--model=opus --verbose"},
		{"claude", "--dangerously-skip-permissions PROMPT --add-dir a b", "--dangerously-skip-permissions --add-dir a b"},
		{"claude", "--continue PROMPT --append-system-prompt terse", "--append-system-prompt terse"},
		{"codex", "-m big PROMPT --search", "-m big --search"},
		{"gemini", "--yolo PROMPT -m pro", "--yolo -m pro"},
		{"gemini", "--include-directories a PROMPT", "--include-directories a"},
		{"copilot", "--allow-tool a b -i PROMPT --model m", "--allow-tool a b --model m"},
	} {
		got := Named(test.client).(client.TranscriptReader).FreshArgs(strings.Fields(test.args))
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s %s: got %q, want %q", test.client, test.args, got, test.want)
		}
	}
}
