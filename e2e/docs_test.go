package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"handoff/internal/cli"
	"handoff/internal/rig"
)

func page(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// examples returns a page's shell blocks, but for those that need make.
func examples(t *testing.T, name string) (blocks []string) {
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page(t, rig.Source(name)), -1) {
		if !strings.HasPrefix(block[1], "make ") {
			blocks = append(blocks, block[1])
		}
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no example", name)
	}
	return blocks
}

// Stand-ins play the clients here; each page's own tests run the real ones.
func TestTheExamplesRun(t *testing.T) {
	for name, before := range map[string]string{
		"mail":        `handoff start audit=claude "impl=claude --rules $HOME/impl.rules.json"`,
		"briefs":      "mkdir src; echo 'package cart' > src/cart.go",
		"decisions":   `mkdir -p .handoff/decisions; printf 'id: gg6xa71a\ntitle: t\nstatus: accepted\ndate: "2026-01-02T03:04:05.678Z"\ncontext: c\ndecision: d\n' > .handoff/decisions/gg6xa71a.yaml`,
		"file-inbox":  "handoff start impl=claude",
		"status-line": "true",
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.standIn("impl", rule{"when": `question (\w+) from`, "run": []string{"handoff", "reply", "$1", "main"}})
			c.Run("sh", "-ec", regexp.MustCompile(`\bclaude\b`).ReplaceAllString(before, "stand-in")).OK()
			for _, block := range examples(t, "docs/"+name+".md") {
				c.Run("sh", "-ec", block).OK()
			}
		})
	}
}

// Pages for users of the older tools quote those tools' commands, and are left out.
func TestEveryCommandAndLinkInTheManualExists(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob(rig.Source("docs", "*.md"))
	skills, _ := filepath.Glob(rig.Source("internal", "client", "skills", "*", "*.md"))
	command := regexp.MustCompile("(?m)(?:`|^\\$? ?)handoff ([a-z][^`\n]*)")
	link := regexp.MustCompile(`\]\(([\w./-]+)(?:#[\w-]+)?\)`)
	for _, path := range append(append(pages, skills...), rig.Source("README.md"), rig.Source("ARCHITECTURE.md")) {
		text := page(t, path)
		for _, target := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), target[1])); err != nil {
				t.Errorf("%s links to %s, which is not there", path, target[1])
			}
		}
		if strings.HasPrefix(filepath.Base(path), "from-") {
			continue
		}
		for _, line := range command.FindAllStringSubmatch(text, -1) {
			own := regexp.MustCompile(`'[^']*'|"[^"]*"|( -- | # | && | \| ).*`).ReplaceAllString(line[1], "")
			root := cli.Root()
			root.InitDefaultCompletionCmd()
			cmd, _, err := root.Find(strings.Fields(own))
			if err != nil || cmd == root {
				t.Errorf("%s: `handoff %s` is no command", path, line[1])
				continue
			}
			cmd.InitDefaultHelpFlag()
			for _, flag := range regexp.MustCompile(`[ \[]--([a-z][a-z-]*)`).FindAllStringSubmatch(own, -1) {
				if cmd.Flag(flag[1]) == nil {
					t.Errorf("%s: `%s` has no --%s", path, cmd.CommandPath(), flag[1])
				}
			}
		}
	}
}
