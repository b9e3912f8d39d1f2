package clients

import (
	"strings"
	"testing"
)

func TestLooksLike(t *testing.T) {
	for process, want := range map[string]string{
		"2.1.358 claude --resume":                               "claude",
		"node node /usr/lib/node_modules/codex/bin/codex.js":    "codex",
		"node /usr/bin/node --max-old-space-size=8 /bin/gemini": "gemini",
		"MainThread /lib/copilot-linux-x64/copilot":             "copilot",
		"Python /opt/venv/bin/Python /home/me/.local/bin/aider": "aider",
		"node /home/me/.local/bin/cursor-agent index.js":        "cursor",
		"handoff /bin/handoff stand-in":                         "stand-in",
		"handoff /bin/handoff run claude":                       "",
		"cursor /usr/share/cursor/cursor":                       "",
		"vim vim claude":                                        "",
		"node node --version":                                   "",
		"node node server.js gemini":                            "",
		"kthreadd":                                              "",
	} {
		words, got := strings.Fields(process), ""
		if c := looksLike(words[0], words[1:]); c != nil {
			got = c.Traits().Name
		}
		if got != want {
			t.Errorf("%s looks like %q", process, got)
		}
	}
}
