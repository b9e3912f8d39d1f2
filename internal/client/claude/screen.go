package claude

import (
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/screen"
)

// The input line has a no-break space after its mark. Dialogs, past prompts and shells have a plain one.
const (
	promptMark = "❯\u00a0"
	shellMark  = "!\u00a0"
)

// The words go on with "folder", or in a lane with "repository".
var trustDialog = client.DialogWords{Dialog: client.FolderTrust, Words: "Yes, I trust this"}

// ReadScreen implements client.Client. The busy hint is often absent, so Status decides whether a session works.
func (Client) ReadScreen(s screen.Screen, _ client.Session) client.ScreenState {
	rows, top := s.Box()
	if !isInput(s.Row(top-1), rows) {
		return client.WithoutInput(s, trustDialog)
	}
	state := client.ScreenState{Activity: client.Waiting}
	if strings.Contains(s.Text(s.CursorY+1, len(s.Rows)), "esc to interrupt") {
		state.Activity = client.Working
	}
	state.Empty = len(rows) == 1 && s.CursorX == 2 && rows[0].HasPrefix(promptMark) && isPlaceholder(rows[0].From(2))
	return state
}

// isInput tells the input from other things between two rules. A long draft scrolls its mark away, and the upper rule then says so.
func isInput(upperRule screen.Row, rows []screen.Row) bool {
	if len(rows) == 0 {
		return false
	}
	return rows[0].HasPrefix(promptMark) || rows[0].HasPrefix(shellMark) || strings.Contains(upperRule.String(), "─ ↑ ")
}

// isPlaceholder reports whether text is blank or a dim suggestion, whose first character is inverse under the cursor.
func isPlaceholder(text screen.Row) bool {
	if text.Faint() {
		return true
	}
	rest := text.From(1)
	return text[0].Inverse && rest.Faint() && !rest.Blank()
}

// InputHolds implements client.Client.
func (Client) InputHolds(s screen.Screen, text string) bool {
	return client.BoxHolds(s, promptMark, text)
}
