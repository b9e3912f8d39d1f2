package clients

import (
	"strings"
	"testing"
)

func TestAClientIsFoundBehindVariablesAndWrappers(t *testing.T) {
	for command, want := range map[string]string{
		"claude --model opus":                     "claude",
		"A=1 B_2=x/claude /opt/bin/codex":         "codex",
		"/usr/bin/env -u claude A=1 gemini":       "gemini",
		"nice -n 5 timeout -k 3 8h copilot":       "copilot",
		"npx -y @anthropic-ai/claude-code@latest": "claude",
		"pnpm dlx @openai/codex":                  "codex",
		"direnv exec . claude":                    "claude",
		"aws-vault exec codex -- env A=1 claude":  "claude",
		"op run --env-file=.env -- opencode":      "opencode",
		"A=1 goose --provider claude":             "",
		"env A=1 aider --model claude":            "aider",
		"aider -- claude":                         "aider",
		"ssh box -- claude":                       "",
		"docker run -it image claude":             "",
		"npx @openai/codex-tools":                 "",
		"env -u":                                  "",
	} {
		got := ""
		if c, _ := StartedBy(strings.Fields(command)); c != nil {
			got = c.Traits().Name
		}
		if got != want {
			t.Errorf("%s starts %q, want %q", command, got, want)
		}
	}
}

func TestTheWorkersOfClaudesDaemonAreKnown(t *testing.T) {
	for name, args := range map[string][]string{
		"claude.exe": {"/lib/node_modules/@anthropic-ai/claude-code/bin/claude.exe", "--session-id", "1"},
		"2.1.358":    {"/home/dev/.local/share/claude/versions/2.1.358", "--session-id", "1"},
		"2.1.359":    {"claude bg-spare", "--bg-spare"},
	} {
		if c := looksLike(name, args); c == nil || c.Traits().Name != "claude" {
			t.Errorf("%s %q is taken for %v", name, args, c)
		}
	}
}
