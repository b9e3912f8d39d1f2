package gemini

import (
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/screen"
)

// markWidth is the room left of the input. It holds the mark on the first row, and blanks on the others.
const markWidth = 3

const shellMark = "!"

var trustDialog = client.DialogWords{Dialog: client.FolderTrust, Words: "1. Trust folder"}

// input is the field that the person types into.
type input struct {
	mark string
	top  int
	text string
}

// findInput returns the input that the cursor is in. Its edges are blank rows, rules or half blocks, as the theme has it.
// Dialogs park the cursor at the left edge.
func findInput(s screen.Screen) (input, bool) {
	if s.CursorX < markWidth || s.CursorY >= len(s.Rows) {
		return input{}, false
	}
	margin := func(y int) string { return strings.TrimSpace(s.Row(y)[:min(markWidth, len(s.Row(y)))].String()) }
	top, bottom := s.CursorY, s.CursorY
	for top >= 0 && margin(top) == "" {
		top--
	}
	for margin(bottom+1) == "" && !s.Row(bottom+1).Blank() {
		bottom++
	}
	// The star is the mark of YOLO mode.
	if !slices.Contains([]string{">", "*", shellMark}, margin(top)) {
		return input{}, false
	}
	return input{mark: margin(top), top: top, text: screen.Join(s.Rows[top:bottom+1], markWidth)}, true
}

// guessCursor puts the cursor of a screen that has none at the start of the last input, or at the left edge under a dialog.
func guessCursor(s screen.Screen) screen.Screen {
	if !s.TextOnly {
		return s
	}
	input := s.LastRow(func(row screen.Row) bool { return row.HasPrefix(" >") || row.HasPrefix(" *") || row.HasPrefix(" !") })
	box := s.LastRow(func(row screen.Row) bool { return strings.Contains(row.String(), "╰") })
	if input > box {
		return s.WithCursor(markWidth, input)
	}
	return s.WithCursor(0, len(s.Rows)-1)
}

// isPlaceholder goes by the words, and by the two blanks before them, since the placeholder is grey and not dim.
func isPlaceholder(text string) bool {
	words := screen.Squeeze(text)
	known := func(placeholder string) bool { return strings.HasPrefix(words, screen.Squeeze(placeholder)) }
	placeholders := []string{"Type your message", "Press 'Esc' for NORMAL", "Press 'i' for INSERT"}
	return strings.HasPrefix(text, "  ") && slices.ContainsFunc(placeholders, known)
}

// tellsOfLimit reads the first words of the last box. No hook and no record tells of a usage limit.
func tellsOfLimit(s screen.Screen) bool {
	above := s.Text(0, s.CursorY+1)
	top := strings.LastIndex(above, "╭")
	return top >= 0 && strings.HasPrefix(strings.TrimLeft(above[top:], "╭─╮│ \n"), "Usage limit reached")
}

// ReadScreen implements client.Client. The title tells the state unless the user has turned that off.
func (Client) ReadScreen(s screen.Screen, _ client.Session) client.ScreenState {
	s = guessCursor(s)
	in, found := findInput(s)
	underBox := s.CursorX < markWidth && strings.Contains(s.Text(s.CursorY-4, s.CursorY+1), "╰")
	switch {
	case strings.HasPrefix(s.Title, "✋"), underBox:
		return client.ScreenState{Activity: client.Asking, Limited: tellsOfLimit(s), Dialog: client.NameDialog(s, trustDialog)}
	case !found:
		return client.WithoutInput(s, trustDialog)
	}
	state := client.ScreenState{Activity: client.Waiting}
	if strings.HasPrefix(s.Title, "✦") || strings.HasPrefix(s.Title, "⏲") || strings.Contains(s.Text(in.top-8, in.top), "(esc to cancel") {
		state.Activity = client.Working
	}
	state.Empty = in.mark != shellMark && in.top == s.CursorY && s.CursorX == markWidth && isPlaceholder(in.text)
	return state
}

// InputHolds implements client.Client.
func (Client) InputHolds(s screen.Screen, text string) bool {
	in, found := findInput(guessCursor(s))
	return found && in.mark != shellMark && screen.Squeeze(in.text) == screen.Squeeze(text)
}
