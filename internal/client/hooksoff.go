package client

import "handoff/internal/platform/plain"

// Switchable is a client whose hooks a setting, an argument or a variable can switch off.
type Switchable interface {
	// HooksOff reads the session's settings, and returns nil if nothing in them keeps our hooks from running.
	HooksOff(s Session) *HooksOff
}

// HooksOff says why a session runs none of our hooks.
type HooksOff struct {
	Why string // It says what the user must do.
	Fix string // It is the command for that, if there is one.

	// Missing says that they were never set up. The session is still rung, so that it fetches its mail itself.
	Missing bool
	// Unreviewed says that the person has yet to trust them, which the client asks for as it starts.
	Unreviewed bool
}

// HooksOffIn returns why a session of this client runs none of our hooks, or nil.
func HooksOffIn(c Client, s Session) *HooksOff {
	if switchable, ok := c.(Switchable); ok {
		return switchable.HooksOff(s)
	}
	return nil
}

// SwitchedOff reports whether only a change of the user's settings or command brings the hooks back.
func (h *HooksOff) SwitchedOff() bool { return h != nil && !h.Missing && !h.Unreviewed }

// OffBySetting describes a setting in a file that the user can edit.
func OffBySetting(setting, file string) *HooksOff {
	return &HooksOff{Why: "remove " + setting + " from " + file, Fix: "${EDITOR:-vi} " + plain.Shell(file)}
}

// OffByPolicy describes a setting in a file that an organisation manages.
func OffByPolicy(setting, file string) *HooksOff {
	return &HooksOff{Why: "ask your administrator to lift " + setting + " in " + file}
}

// OffByCommand describes an argument or a variable that the session was started with.
func OffByCommand(word string) *HooksOff { return &HooksOff{Why: "start it without " + word} }
