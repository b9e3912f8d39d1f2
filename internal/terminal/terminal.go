// Package terminal says what mail needs of a terminal. Each kind has a folder beneath it.
package terminal

import (
	"context"
	"errors"

	"handoff/internal/screen"
)

// Errors that every terminal shares.
var (
	ErrPaneGone = errors.New("its pane is gone")
	ErrChanged  = errors.New("its pane changed just before the keys went out")
)

// Pane is a place in a terminal. Ids start again with each server, so the server's identity is part of it.
type Pane struct {
	Terminal string `json:"terminal"`
	Socket   string `json:"socket"`
	Server   string `json:"server"`
	ID       string `json:"id"`
}

// View is a pane at one moment.
type View struct {
	screen.Screen
	TTY          string
	PID          int    // the pane's first process
	Command      string // the program in the foreground
	InMode       bool   // copy mode or the like takes the keys
	Synchronized bool   // keys would reach other panes too
	Attended     bool   // a person pressed a key here in the last seconds
}

// Terminal reads panes and types into them. It knows nothing of clients.
type Terminal interface {
	// Look returns ErrPaneGone if the pane has closed, or its id now belongs to another server.
	Look(ctx context.Context, pane Pane) (View, error)
	// Paste puts text into the pane as one bracketed paste, or returns ErrChanged if the pane is no longer as seen.
	Paste(ctx context.Context, pane Pane, seen View, text string) error
	// Enter presses Enter once, on the same terms.
	Enter(ctx context.Context, pane Pane, seen View) error
}
