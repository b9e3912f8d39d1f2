package copilot

import (
	"strings"

	"handoff/internal/client"
	"handoff/internal/screen"
)

const promptMark = "❯"

// Read implements client.Client. Every dialog hides the cursor.
func (Client) Read(s screen.Screen, _ client.Session) client.Reading {
	if !s.CursorVisible {
		return client.Reading{Activity: client.Asking}
	}
	rows, top := s.Box()
	reading := client.Reading{Activity: client.Waiting, Empty: len(rows) == 1 && s.CursorX == 2 && client.BoxHolds(s, promptMark, "")}
	footer := s.Text(top+len(rows)+1, len(s.Rows))
	if len(rows) > 0 && (strings.Contains(footer, "Working") || strings.Contains(footer, "esc interrupt") || strings.Contains(footer, "esc edit")) {
		reading.Activity = client.Working
	}
	return reading
}

// Holds implements client.Client.
func (Client) Holds(s screen.Screen, text string) bool {
	return s.CursorVisible && client.BoxHolds(s, promptMark, text)
}
