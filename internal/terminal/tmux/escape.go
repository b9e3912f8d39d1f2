package tmux

import "strings"

// tmux reads a text in up to two steps. It expands formats, such as #{pane_id} and #(command), and when it draws the
// result it obeys styles, such as #[fg=red]. These functions keep users' text as it is through each.

// escapeStyles protects text that is drawn without being expanded.
func escapeStyles(text string) string { return strings.ReplaceAll(text, "#", "##") }

// escapeFormats protects text in an argument that is expanded. Expansion leaves any run of # before a [ as it is.
func escapeFormats(text string) string {
	var out strings.Builder
	for i := range len(text) {
		out.WriteByte(text[i])
		if text[i] == '#' && !strings.HasPrefix(strings.TrimLeft(text[i:], "#"), "[") {
			out.WriteByte('#')
		}
	}
	return out.String()
}

// breakStyles breaks up the styles in a pane's title. No escape suits a title, since tmux both draws it and passes it on as it is.
func breakStyles(text string) string { return strings.ReplaceAll(text, "#[", "# [") }

// escapeMessage protects text for display-message, which also reads it as a time format.
func escapeMessage(text string) string {
	return strings.ReplaceAll(escapeFormats(escapeStyles(text)), "%", "%%")
}
