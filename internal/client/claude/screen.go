package claude

import (
	"strings"

	"handoff/internal/client"
	"handoff/internal/screen"
)

// The input line has a no-break space after its mark. Dialogs, past prompts and shells have a plain one.
const promptMark = "❯\u00a0"

// Read implements client.Client. The busy hint is often absent, so Status decides whether a session works.
func (Client) Read(s screen.Screen, _ client.Session) client.Reading {
	rows, _ := s.Box()
	if len(rows) == 0 {
		return client.Reading{Activity: client.Asking}
	}
	reading := client.Reading{Activity: client.Waiting}
	if strings.Contains(s.Text(s.CursorY+1, len(s.Rows)), "esc to interrupt") {
		reading.Activity = client.Working
	}
	reading.Empty = len(rows) == 1 && s.CursorX == 2 && strings.HasPrefix(rows[0].String(), promptMark) && placeholder(rows[0].From(2))
	return reading
}

// placeholder reports whether text is blank or a dim suggestion, whose first character is inverse under the cursor.
func placeholder(text screen.Row) bool {
	rest := text.From(1)
	return text.Faint() || text[0].Inverse && rest.Faint() && strings.TrimSpace(rest.String()) != ""
}

// Holds implements client.Client.
func (Client) Holds(s screen.Screen, text string) bool { return client.BoxHolds(s, promptMark, text) }
