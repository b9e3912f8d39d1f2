package brief

import (
	"strings"

	"handoff/internal/platform/markdown"
)

// parse finds the blocks of prose that people and models wrote. A stray tag in it must hide no heading or marker.
func parse(text string) markdown.Document { return markdown.ParseWithoutHTML(text) }

// chapter is what stands under a second-level heading.
type chapter struct{ title, text string }

// chapters splits Markdown at each heading that starts its line with "## ". The first chapter has no title.
func chapters(text string) []chapter {
	var all []chapter
	title, from := "", 0
	for _, block := range parse(text).Blocks {
		if block.Kind == markdown.Heading && strings.HasPrefix(text[block.Start:], "## ") {
			all = append(all, chapter{title, strings.TrimSpace(text[from:block.Start])})
			title, from = block.Text, block.End
		}
	}
	return append(all, chapter{title, strings.TrimSpace(text[from:])})
}

// nested keeps a text inside its chapter. It lowers headings to the third level, and leaves no code block open.
func nested(text string) string {
	var out strings.Builder
	for line := range parse(text).Lines() {
		block := line.Block
		isHighHeading := block.Kind == markdown.Heading && !block.Underlined && block.Level <= 2
		// A quotation holds its headings already, and its words are somebody's own.
		if !isHighHeading || block.Quoted {
			out.WriteString(line.Text)
			continue
		}
		before, rest, _ := strings.Cut(line.Text, strings.Repeat("#", block.Level))
		if !block.IsTopLevel() {
			out.WriteString(before)
		}
		out.WriteString("###" + rest)
	}
	return closed(out.String())
}

// closed ends a code block that a text leaves open, which would swallow what follows.
func closed(text string) string { return text + after("\n", openFence(text)) }

// openFence returns the fence of the code block that is open at the end of a text, or "".
// A block inside a list or a quotation does not count, since the next line at the margin ends it.
func openFence(text string) string {
	if !strings.Contains(text, "```") && !strings.Contains(text, "~~~") {
		return ""
	}
	blocks := parse(text).Blocks
	if len(blocks) == 0 {
		return ""
	}
	if last := blocks[len(blocks)-1]; last.Unclosed && last.IsTopLevel() {
		return last.Fence
	}
	return ""
}
