package copilot

import (
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/screen"
)

// markWidth is the room left of the input's text.
const markWidth = 2

var trustDialog = client.DialogWords{Dialog: client.FolderTrust, Words: "Yes, and remember this folder"}

// input is the field that the person types into.
type input struct {
	rows    []screen.Row
	footer  string
	atStart bool // The cursor is in the first column of text.
	shell   bool
}

// findInput returns the input that the cursor is in. Every dialog hides the cursor.
func findInput(s screen.Screen) (input, bool) {
	if foot := s.LastRow(func(row screen.Row) bool { return row.HasPrefix("╹▀") }); s.TextOnly && foot > 0 {
		s = s.WithCursor(max(markWidth, len(s.Row(foot-1))), foot-1)
	}
	if !s.CursorVisible {
		return input{}, false
	}
	if in, found := framedInput(s); found {
		return in, true
	}
	// An open sidebar moves everything to the right of its own edge.
	sidebar := slices.IndexFunc(s.Row(s.CursorY), func(c screen.Cell) bool { return c.Rune == '│' })
	if sidebar < 0 {
		return input{}, false
	}
	return framedInput(s.From(sidebar + 1))
}

// framedInput finds an input at the screen's left edge. On a terminal that tells its colours it is a band with a bar
// down its side. On any other it stands between two rules, behind a mark.
func framedInput(s screen.Screen) (input, bool) {
	rows, top := s.Between("╻", "╹")
	if len(rows) == 0 {
		rows, top = s.Box()
	}
	if len(rows) == 0 || len(rows[0]) == 0 || !strings.ContainsRune("┃❯!", rows[0][0].Rune) {
		return input{}, false
	}
	footer := s.Text(top+len(rows)+1, len(s.Rows))
	shell := rows[0].HasPrefix("!") || strings.Contains(footer, "exit shell mode")
	return input{rows: rows, footer: footer, atStart: s.CursorX == markWidth, shell: shell}, true
}

// ReadScreen implements client.Client.
func (Client) ReadScreen(s screen.Screen, _ client.Session) client.ScreenState {
	in, found := findInput(s)
	if !found {
		return client.WithoutInput(s, trustDialog)
	}
	state := client.ScreenState{Activity: client.Waiting}
	for _, hint := range []string{"Working", "esc interrupt", "esc edit"} {
		if strings.Contains(in.footer, hint) {
			state.Activity = client.Working
		}
	}
	state.Empty = !in.shell && len(in.rows) == 1 && in.atStart && in.rows[0].From(1).Blank()
	return state
}

// InputHolds implements client.Client.
func (Client) InputHolds(s screen.Screen, text string) bool {
	in, found := findInput(s)
	return found && !in.shell && screen.Squeeze(screen.Join(in.rows, 1)) == screen.Squeeze(text)
}
