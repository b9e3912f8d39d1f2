package gemini

import (
	"strings"

	"handoff/internal/client"
	"handoff/internal/screen"
)

// markWidth is the room left of the input. It holds the mark on the first row, and blanks on the others.
const markWidth = 3

// input returns the text from the input's mark down to the cursor's row, and the mark's row. Dialogs park the cursor at
// the left edge, and shell mode has another mark.
func input(s screen.Screen) (text string, top int, found bool) {
	for top = s.CursorY; top >= 0 && s.CursorX >= markWidth; top-- {
		row := s.Row(top)
		text = row.From(markWidth).String() + "\n" + text
		switch strings.TrimSpace(row[:min(markWidth, len(row))].String()) {
		case ">", "*": // the second is YOLO mode's
			return text, top, true
		case "":
		default:
			return "", 0, false
		}
	}
	return "", 0, false
}

// tellsOfLimit reads the first words of the last box. No hook and no record tells of a usage limit.
func tellsOfLimit(s screen.Screen) bool {
	above := s.Text(0, s.CursorY+1)
	top := strings.LastIndex(above, "╭")
	return top >= 0 && strings.HasPrefix(strings.TrimLeft(above[top:], "╭─╮│ \n"), "Usage limit reached")
}

// Read implements client.Client. The title tells the state unless the user has turned that off.
func (Client) Read(s screen.Screen, _ client.Session) client.Reading {
	text, top, found := input(s)
	switch {
	case strings.HasPrefix(s.Title, "✋"), s.CursorX < markWidth && strings.Contains(s.Text(s.CursorY-2, s.CursorY+1), "╰"):
		return client.Reading{Activity: client.Asking, Limited: tellsOfLimit(s)}
	case s.CursorX < markWidth: // it is drawing
		return client.Reading{}
	}
	reading := client.Reading{Activity: client.Waiting}
	if !found {
		top = s.CursorY
	}
	if strings.HasPrefix(s.Title, "✦") || strings.HasPrefix(s.Title, "⏲") || strings.Contains(s.Text(top-8, top), "(esc to cancel") {
		reading.Activity = client.Working
	}
	// The placeholder is grey and not dim, so only its words and the cursor before them tell it from a draft.
	reading.Empty = found && top == s.CursorY && s.CursorX == markWidth &&
		(strings.HasPrefix(text, "  Type your message") || strings.HasPrefix(text, "  Press 'Esc' for NORMAL"))
	return reading
}

// Holds implements client.Client. Under the input comes a blank row or an edge.
func (Client) Holds(s screen.Screen, text string) bool {
	typed, _, found := input(s)
	return found && screen.Squeeze(typed) == screen.Squeeze(text) && strings.Trim(s.Row(s.CursorY+1).String(), " ─▀▄") == ""
}
