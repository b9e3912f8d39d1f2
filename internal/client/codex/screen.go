package codex

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"handoff/internal/client"
	"handoff/internal/screen"
)

const promptMark = "› "

// Read implements client.Client. Every dialog and overlay hides the cursor.
func (Client) Read(s screen.Screen, _ client.Session) client.Reading {
	if !s.CursorVisible {
		return client.Reading{Activity: client.Asking}
	}
	rows, top := s.Box()
	reading := client.Reading{Activity: client.Waiting}
	spinner, _ := utf8.DecodeRuneInString(s.Title)
	if unicode.Is(unicode.Braille, spinner) || strings.Contains(s.Text(top-8, top), "esc to interrupt)") {
		reading.Activity = client.Working
	}
	// An empty input shows a dim placeholder. A blank row is a draft of spaces.
	row := s.Row(s.CursorY)
	reading.Empty = len(rows) == 1 && s.CursorX == 2 && strings.HasPrefix(row.String(), promptMark) &&
		row.From(2).Faint() && strings.TrimSpace(row.From(2).String()) != ""
	return reading
}

// Holds implements client.Client.
func (Client) Holds(s screen.Screen, text string) bool {
	return s.CursorVisible && client.BoxHolds(s, promptMark, text)
}
