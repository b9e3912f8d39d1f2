package client

import (
	"slices"

	"handoff/internal/platform/screen"
)

// Mode is how much a session may do without asking. One with no Name is not known.
type Mode struct {
	Name     string   `json:"name"`      // It is the client's name for the mode.
	ReadOnly bool     `json:"read_only"` // The session may change nothing, as in plan mode.
	Args     []string `json:"args"`      // These flags start a session in the mode.
}

// ModeKeeper is a client in which the person can change the mode during a session.
type ModeKeeper interface {
	// LastMode returns the mode that a session was last recorded in.
	LastMode(s Session) Mode
	// ReadOnlyMode returns the read-only mode for a new session. like is its predecessor's, if that was of the same client.
	ReadOnlyMode(like Mode) Mode
	// WithoutMode returns args without the flags that choose a mode.
	WithoutMode(args []string) []string
}

// ModeShower is a ModeKeeper whose screen knows the mode before any record does.
type ModeShower interface {
	// ShownMode returns the mode that the screen names, if it names one.
	ShownMode(s screen.Screen) Mode
}

// InMode returns the session with its StartMode in place of the mode that its program and arguments choose.
func InMode(c Client, s Session) Session {
	keeper, ok := c.(ModeKeeper)
	if !ok || s.StartMode.Name == "" {
		return s
	}
	// The flags of a wrapper, such as those of npx, are not the client's.
	at, _ := Unwrap(s.Program, c.Traits())
	own := min(max(at, 0)+1, len(s.Program))
	s.Program = slices.Concat(s.Program[:own], keeper.WithoutMode(s.Program[own:]))
	s.Args = slices.Concat(s.StartMode.Args, keeper.WithoutMode(s.Args))
	return s
}
