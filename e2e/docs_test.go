package e2e

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

// sections returns the text under each heading of a page, by the anchor that GitHub gives that heading.
func sections(text string) map[string]string {
	found, anchor, inFence := map[string]string{}, "", false
	punctuation := regexp.MustCompile(`[^\w -]`)
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "```") {
			inFence = !inFence
		}
		if !inFence && strings.HasPrefix(line, "#") {
			title := strings.TrimSpace(punctuation.ReplaceAllString(line, ""))
			anchor = strings.ReplaceAll(strings.ToLower(title), " ", "-")
		}
		found[anchor] += line
	}
	return found
}

// fenced returns the code blocks of one language.
func fenced(text, language string) (blocks []string) {
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, block[1])
	}
	return blocks
}

// runnable returns the shell blocks of a text, but for those that need make.
func runnable(text string) []string {
	return slices.DeleteFunc(fenced(text, "sh"), func(block string) bool { return strings.HasPrefix(block, "make ") })
}

// examples returns the runnable blocks of PAGE, or of its section PAGE#ANCHOR.
func examples(t *testing.T, name string) []string {
	path, anchor, isSection := strings.Cut(name, "#")
	text := page(t, rig.Source(path))
	if isSection {
		text = sections(text)[anchor]
	}
	blocks := runnable(text)
	if len(blocks) == 0 {
		t.Fatalf("%s has no example", name)
	}
	return blocks
}

// Stand-ins play the clients here; each page's own tests run the real ones.
func TestTheExamplesRun(t *testing.T) {
	for section, before := range map[string]string{
		"docs/teams.md#send-mail":               `handoff start audit=claude "impl=claude --rules $HOME/impl.rules.json"`,
		"docs/briefs.md#write-a-brief":          "mkdir src; echo 'package cart' > src/cart.go",
		"docs/briefs.md#record-a-decision":      `mkdir -p .handoff/decisions; printf 'id: gg6xa71a\ntitle: t\nstatus: accepted\ndate: "2026-01-02T03:04:05.678Z"\ncontext: c\ndecision: d\n' > .handoff/decisions/gg6xa71a.yaml`,
		"docs/teams.md#send-mail-from-a-script": "handoff start impl=claude",
		"docs/formats.md#the-status-line":       "true",
	} {
		_, name, _ := strings.Cut(section, "#")
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.standIn("impl", rule{"when": `question (\w+) from`, "run": []string{"handoff", "reply", "$1", "main"}})
			c.Run("sh", "-ec", regexp.MustCompile(`\bclaude\b`).ReplaceAllString(before, "stand-in")).OK()
			for _, block := range examples(t, section) {
				c.Run("sh", "-ec", block).OK()
			}
		})
	}
}

// manual returns the path of every page, the skills included.
func manual() []string {
	pages, _ := filepath.Glob(rig.Source("docs", "*.md"))
	skills, _ := filepath.Glob(rig.Source("internal", "client", "skills", "*", "*.md"))
	return slices.Concat(pages, skills, []string{rig.Source("README.md"), rig.Source("ARCHITECTURE.md"), rig.Source("CHANGELOG.md")})
}

func TestEveryExampleInTheManualHasATest(t *testing.T) {
	t.Parallel()
	var tests strings.Builder
	sources, _ := filepath.Glob(rig.Source("e2e", "*_test.go"))
	for _, path := range sources {
		tests.WriteString(page(t, path))
	}
	pages, _ := fs.Glob(os.DirFS(rig.Source()), "docs/*.md")
	for _, name := range append(pages, "README.md") {
		if strings.Contains(tests.String(), `examples(t, "`+name+`")`) {
			continue
		}
		for anchor, text := range sections(page(t, rig.Source(name))) {
			if len(runnable(text)) > 0 && !strings.Contains(tests.String(), `"`+name+"#"+anchor+`"`) {
				t.Errorf("no test runs the example in %s#%s", name, anchor)
			}
		}
	}
}

func TestEveryCommandAndLinkInTheManualExists(t *testing.T) {
	t.Parallel()
	command := regexp.MustCompile("(?m)(?:`|^\\$? ?)handoff ([a-z][^`\n]*)")
	link := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	for _, path := range manual() {
		text := page(t, path)
		for _, target := range link.FindAllStringSubmatch(text, -1) {
			file, anchor := filepath.Join(filepath.Dir(path), cmp.Or(target[1], filepath.Base(path))), target[2]
			if _, err := os.Stat(file); err != nil {
				t.Errorf("%s links to %s, which is not there", path, target[1])
			} else if anchor != "" && sections(page(t, file))[anchor] == "" {
				t.Errorf("%s links to %s#%s, which is no heading", path, target[1], anchor)
			}
		}
		for _, line := range command.FindAllStringSubmatch(text, -1) {
			own := regexp.MustCompile(`'[^']*'|"[^"]*"|( -- | # | && | \| ).*`).ReplaceAllString(line[1], "")
			root := cli.Root()
			root.InitDefaultHelpCmd()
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
