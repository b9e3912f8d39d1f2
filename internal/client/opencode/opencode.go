// Package opencode holds all that is known of opencode, which gets its mail as a paste.
package opencode

import (
	"regexp"
	"strings"
	"sync"

	"handoff/internal/client"
	"handoff/internal/client/hookless"
	"handoff/internal/platform/screen"
)

// Client is opencode.
type Client struct{ hookless.Client }

// New returns the client for opencode.
func New() Client {
	return Client{hookless.Client{Name: "opencode", Program: []string{"opencode"}, Install: "npm install -g opencode-ai",
		Prompt: func(text string) []string { return []string{"--prompt=" + text} }}}
}

const edge = "┃"

// input returns the rows of the box that the cursor is in, without its edge, its blank first row and its last two, which name the model.
func input(s screen.Screen) (rows []string, atStart bool) {
	left, _, boxed := strings.Cut(s.Row(s.CursorY).String(), edge)
	if !boxed || !s.CursorVisible || strings.TrimSpace(left) != "" {
		return nil, false
	}
	inside := func(y int) bool { return strings.HasPrefix(s.Row(y).String(), left+edge) }
	top, bottom := s.CursorY, s.CursorY
	for inside(top - 1) {
		top--
	}
	for inside(bottom + 1) {
		bottom++
	}
	// The box's foot gives its width. A wide screen has a side bar to the right of it.
	foot, footed := strings.CutPrefix(s.Row(bottom+1).String(), left+"╹")
	width := strings.Count(foot, "▀")
	for y := top + 1; footed && y <= bottom-2; y++ {
		row := s.Row(y).From(len(left) + 1)
		rows = append(rows, row[:min(width, len(row))].String())
	}
	return rows, s.CursorY == top+1 && s.CursorX == len(left)+3
}

// guessCursor puts the cursor of a screen that has none at the start of the box whose foot is the last.
func guessCursor(s screen.Screen) screen.Screen {
	foot := s.LastRow(func(row screen.Row) bool { return strings.HasPrefix(strings.TrimSpace(row.String()), "╹▀") })
	if !s.TextOnly || foot < 0 || pickerTitle().MatchString(s.String()) {
		return s
	}
	left, _, _ := strings.Cut(s.Row(foot).String(), "╹")
	top := foot
	for s.Row(top - 1).HasPrefix(left + edge) {
		top--
	}
	return s.WithCursor(len(left)+3, top+1)
}

// ReadScreen implements client.Client. Every dialog hides the cursor or takes it out of the box.
func (Client) ReadScreen(s screen.Screen, _ client.Session) client.ScreenState {
	s = guessCursor(s)
	rows, atStart := input(s)
	footer := s.Text(s.CursorY+1, len(s.Rows)) // It also names the folder and the branch.
	switch {
	case len(rows) == 0 && strings.Contains(s.String(), "△ Permission required"):
		return client.ScreenState{Activity: client.Asking}
	case len(rows) == 0 && pickerTitle().MatchString(s.String()):
		return client.ScreenState{Activity: client.Asking}
	case len(rows) == 0:
		return client.WithoutInput(s)
	case strings.Contains(footer, "esc interrupt"), strings.Contains(footer, "again to interrupt"), progressBar().MatchString(footer):
		return client.ScreenState{Activity: client.Working}
	}
	text := screen.Squeeze(strings.Join(rows, ""))
	// Shell mode differs only in the name that stands where the agent's does.
	shell := strings.HasPrefix(screen.Squeeze(s.Row(s.CursorY+len(rows)+1).String()), edge+"Shell")
	isBlank := text == "" && len(rows) == 1
	isPlaceholder := strings.HasPrefix(text, `Askanything…"`) && strings.HasSuffix(text, `"`)
	hasNoDraft := isBlank || isPlaceholder
	return client.ScreenState{Activity: client.Waiting, Empty: atStart && !shell && hasNoDraft}
}

// A narrow pane cuts the words about interrupting short, but not the bar before them.
var progressBar = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[■⬝]{4}`) })

// A picker floats over the screen, and its title has the word "esc" at its far end.
var pickerTitle = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)\w {4,}esc( {2,}| *$)`) })

var pasteLabel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[Pasted~\d+lines\]$`) })

// InputHolds reports whether the input is text, or only the label that stands for a long paste.
func (Client) InputHolds(s screen.Screen, text string) bool {
	rows, _ := input(guessCursor(s))
	typed := screen.Squeeze(strings.Join(rows, ""))
	return typed == screen.Squeeze(text) || pasteLabel().MatchString(typed)
}
