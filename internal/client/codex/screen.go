package codex

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"handoff/internal/client"
	"handoff/internal/platform/screen"
)

// markWidth is the room left of the input. It holds the mark on the first row, and blanks on the others.
const markWidth = 2

const (
	promptMarks = "›»"
	shellMark   = '!'
	placeholder = "Ask Codex to do anything"
)

var dialogs = []client.DialogWords{
	{Dialog: client.FolderTrust, Words: "1. Trust and continue"},
	{Dialog: client.HookReview, Words: "2. Trust all and continue"},
}

// input is the field that the person types into.
type input struct {
	rows  []screen.Row
	top   int
	shell bool
}

// findInput returns the input that the cursor is in. Codex draws it between two rules, or as a shaded band
// on a terminal that tells its colours. In both, the mark is in the first column, under a row without words.
func findInput(s screen.Screen) (input, bool) {
	if s.TextOnly && !s.CursorVisible {
		s = guessCursor(s)
	}
	if !s.CursorVisible || s.CursorX < markWidth || s.CursorY >= len(s.Rows) {
		return input{}, false
	}
	top := s.CursorY
	for top >= 0 && indented(s.Row(top)) {
		top--
	}
	if top < 0 {
		return input{}, false
	}
	mark, above := s.Rows[top][0], s.Row(top-1)
	marked := mark.Rune == shellMark || strings.ContainsRune(promptMarks, mark.Rune)
	edged := above.Blank() || above.IsRule()
	if !marked || !edged || mark.Dim { // Earlier prompts have a dim mark.
		return input{}, false
	}
	return input{rows: s.Rows[top : lastRow(s, top)+1], top: top, shell: mark.Rune == shellMark}, true
}

// guessCursor puts the cursor in the last row that is not indented, as the footer is, unless a dialog is open.
func guessCursor(s screen.Screen) screen.Screen {
	y := s.LastRow(func(row screen.Row) bool { return !indented(row) })
	if y < 0 || client.WithoutInput(s, dialogs...).Activity == client.Asking {
		return s
	}
	return s.WithCursor(markWidth, y)
}

func indented(row screen.Row) bool { return row[:min(markWidth, len(row))].Blank() }

// lastRow returns the input's last row that has the cursor or any text. A draft may go on below the cursor, past blank rows.
func lastRow(s screen.Screen, top int) int {
	ruled, shaded := s.Row(top-1).IsRule(), s.Rows[top][0].Shaded
	last := s.CursorY
	for y := last + 1; y < len(s.Rows) && indented(s.Rows[y]); y++ {
		row := s.Rows[y]
		if row.Blank() {
			continue
		}
		inBand := shaded && slices.ContainsFunc(row, func(c screen.Cell) bool { return c.Shaded })
		if !ruled && !inBand && y > last+1 {
			break // This is the footer.
		}
		last = y
	}
	return last
}

// ReadScreen implements client.Client. Every dialog and overlay hides the cursor.
func (Client) ReadScreen(s screen.Screen, _ client.Session) client.ScreenState {
	in, found := findInput(s)
	switch {
	case !found && strings.Contains(s.Title, "] Action Required"):
		return client.ScreenState{Activity: client.Asking}
	case !found:
		return client.WithoutInput(s, dialogs...)
	}
	state := client.ScreenState{Activity: client.Waiting}
	spinner, _ := utf8.DecodeRuneInString(s.Title)
	if unicode.Is(unicode.Braille, spinner) || strings.Contains(s.Text(in.top-8, in.top), " to interrupt)") {
		state.Activity = client.Working
	}
	// An empty input shows a dim placeholder. A blank row is a draft of spaces.
	text := in.rows[0].From(markWidth)
	isPlaceholder := s.CursorX == markWidth && text.Faint() && !text.Blank()
	if s.TextOnly {
		isPlaceholder = text.String() == placeholder
	}
	state.Empty = !in.shell && len(in.rows) == 1 && isPlaceholder
	return state
}

// InputHolds implements client.Client.
func (Client) InputHolds(s screen.Screen, text string) bool {
	in, found := findInput(s)
	return found && !in.shell && screen.Squeeze(screen.Join(in.rows, markWidth)) == screen.Squeeze(text)
}
