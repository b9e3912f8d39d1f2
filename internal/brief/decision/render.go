package decision

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/platform/plain"
)

// Markdown renders the decision under a third-level heading, with no final newline.
// Its text cannot open a heading, a code fence or an HTML block that would swallow what follows.
func (d Decision) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "### [%s] %s\n\n**Status:** %s | **Date:** %s", d.ID, oneLine(d.Title), d.Status, d.Day())
	if d.Agent != "" {
		b.WriteString(" | **Agent:** " + oneLine(d.Agent))
	}
	if d.Worktree != "" {
		b.WriteString(" | **Worktree:** " + oneLine(d.Worktree))
	}
	if len(d.Tags) > 0 {
		b.WriteString("\n**Tags:** " + codeList(d.Tags))
	}
	section := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&b, "\n\n**%s:**\n%s", label, text)
		}
	}
	var alternatives []string
	for _, text := range d.Alternatives {
		alternatives = append(alternatives, "- "+escapeStructure(oneLine(text)))
	}
	section("Context", escapeStructure(d.Context))
	section("Decision", escapeStructure(d.Decision))
	section("Alternatives considered", strings.Join(alternatives, "\n"))
	section("Consequences", escapeStructure(d.Consequences))
	if d.Supersedes != "" {
		fmt.Fprintf(&b, "\n\n*Supersedes decision %s*", codeList([]string{d.Supersedes}))
	}
	if len(d.SupersededBy) > 0 {
		fmt.Fprintf(&b, "\n\n*Superseded by %s*", codeList(d.SupersededBy))
	}
	return b.String()
}

func oneLine(text string) string { return strings.Join(strings.Fields(plain.Text(text)), " ") }

func codeList(words []string) string {
	spans := make([]string, len(words))
	for i, word := range words {
		spans[i] = "`" + strings.ReplaceAll(oneLine(word), "`", "'") + "`"
	}
	return strings.Join(spans, ", ")
}

// escapeStructure escapes the lines that would give the document around them another structure.
func escapeStructure(text string) string {
	lines := strings.Split(plain.Text(text), "\n")
	for i, line := range lines {
		rest := strings.TrimLeft(line, " \t")
		opensBlock := slices.ContainsFunc([]string{"#", "```", "~~~", "<"}, func(mark string) bool { return strings.HasPrefix(rest, mark) })
		underlines := rest != "" && strings.Trim(rest, "-= ") == ""
		if opensBlock || underlines {
			lines[i] = line[:len(line)-len(rest)] + `\` + rest
		}
	}
	return strings.Join(lines, "\n")
}
