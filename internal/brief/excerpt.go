package brief

import (
	"strings"

	"handoff/internal/platform/markdown"
)

// borrow returns the chapters of a HANDOFF.md by title, for a session's document. It leaves out what concerns only that file.
func borrow(rendered string) map[string]string {
	body := rendered[:strings.LastIndex(rendered, "\n---\n*Generated")]
	borrowed := map[string]string{}
	for _, c := range chapters(body) {
		borrowed[c.title] = excerpt(c)
	}
	// The lines before the git state describe the session of `handoff init`.
	state := borrowed["Session Info"]
	for _, label := range []string{branchLabel, "- **Changes since**"} {
		if at := strings.Index(state, label); at >= 0 {
			borrowed["Session Info"] = state[at:]
			break
		}
	}
	return borrowed
}

// excerpt returns a chapter's text without the remark on compression, and with its headings one level lower.
// The headings of memory files keep their level, since the document puts no heading above them.
func excerpt(c chapter) string {
	var out strings.Builder
	for line := range parse(c.text).Lines() {
		isSubheading := line.Block.Kind == markdown.Heading && strings.HasPrefix(line.Text, "### ")
		switch {
		case isSubheading && c.title != "Agent Memory":
			out.WriteString("#" + line.Text)
		case line.Block.Quoted && strings.HasPrefix(line.Text, "> *Compression"):
		default:
			out.WriteString(line.Text)
		}
	}
	return strings.TrimSpace(out.String())
}
