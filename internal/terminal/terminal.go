// Package terminal declares what handoff needs of a terminal program. Each program that it can drive has a folder beneath it.
package terminal

import (
	"context"
	"errors"

	"handoff/internal/platform/screen"
)

// Every terminal returns these errors.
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
	PID          int    // the pane's first process, if the terminal says
	Command      string // the program in the foreground
	InMode       bool   // copy mode or the like takes the keys
	Synchronized bool   // keys would reach other panes too
	Attended     bool   // a person may be typing here
}

// PaneInfo is a pane and where it sits.
type PaneInfo struct {
	Pane
	Session       string // empty in a terminal that has no sessions
	Address       string // session:window.pane, likewise
	Scope         string // the scope that it or its session was made for, or ""
	Label         string
	Title         string // which any program in it can change
	Command       string // the program in the foreground
	PID           int    // its first process, or 0 if that has ended or the terminal does not tell
	Width, Height int
	Active        bool // it has its window's focus
}

// PaneSpec is a program for a new pane. No shell reads Argv.
type PaneSpec struct {
	Label string
	Scope string // the scope that the pane is opened for
	// Window is the name of the window that it gets to itself, if that is not the scope's.
	Window string
	Dir    string
	Argv   []string
	Env    []string
	// Layout rearranges the whole window, where the terminal can. Without one only the split pane gives up space.
	Layout string
	Below  bool // it opens below the split pane, and not to its right
	Focus  bool // it takes its window's focus
}

// Terminal opens panes, reads them and types into them. It knows nothing of clients.
type Terminal interface {
	// Look returns ErrPaneGone if the pane has closed, or its id now belongs to another server.
	Look(ctx context.Context, pane Pane) (View, error)
	// Paste puts text into the pane as one bracketed paste, or returns ErrChanged if the pane is no longer as seen.
	Paste(ctx context.Context, pane Pane, seen View, text string) error
	// PressIfUnchanged presses keys, given as the bytes that they send, or returns ErrChanged as Paste does.
	PressIfUnchanged(ctx context.Context, pane Pane, seen View, keys string) error

	// Panes lists every pane. A terminal that is not running has none.
	// The methods below trust a pane's id, so give them only a pane that Panes or Look has just shown.
	Panes(ctx context.Context) ([]PaneInfo, error)
	// Split opens a pane beside another. A pane that is returned with an error is the caller's to close.
	Split(ctx context.Context, beside Pane, spec PaneSpec) (Pane, error)
	// CloseInFavourOf closes a pane, and gives its place to one that was split from it.
	CloseInFavourOf(ctx context.Context, old, replacement Pane) error
	// Label names a pane, in a way that no program in it can change.
	Label(ctx context.Context, pane Pane, label string) error
	// Focus brings a pane to the front.
	Focus(ctx context.Context, pane Pane) error
	// Close ends a pane and what runs in it.
	Close(ctx context.Context, pane Pane) error

	// Read returns the screen as plain text, with at least this much of its history if it has that much.
	Read(ctx context.Context, pane Pane, history int) (string, error)
	// Type sends text as if it were typed, with no guard.
	Type(ctx context.Context, pane Pane, text string) error
	// Press presses keys, by the names that Key returns, with no guard.
	Press(ctx context.Context, pane Pane, keys ...string) error
}
