package tmux

import "strings"

// tmux reads a text in up to two steps. It expands formats, such as #{pane_id} and #(command), and when it draws the
// result it obeys styles, such as #[fg=red]. These functions keep users' text as it is through each.

// drawn protects text that is drawn without being expanded.
func drawn(text string) string { return strings.ReplaceAll(text, "#", "##") }

// unexpanded protects text in an argument that is expanded. Expansion leaves any run of # before a [ as it is.
func unexpanded(text string) string {
	var out strings.Builder
	for i := range len(text) {
		out.WriteByte(text[i])
		if text[i] == '#' && !strings.HasPrefix(strings.TrimLeft(text[i:], "#"), "[") {
			out.WriteByte('#')
		}
	}
	return out.String()
}

// unstyled breaks up styles in a pane's title, which is both drawn by tmux and passed on as it is, so that no escape suits it.
func unstyled(text string) string { return strings.ReplaceAll(text, "#[", "# [") }

// message protects text for display-message, which also reads it as a time format.
func message(text string) string { return strings.ReplaceAll(unexpanded(drawn(text)), "%", "%%") }
