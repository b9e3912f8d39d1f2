package team

import (
	"time"

	"handoff/internal/client"
)

// Startup is what a launched client has yet to do before its agent stops being Starting.
type Startup struct {
	Since        time.Time `json:"since"`         // its launch, the end of a dialog, or its first hook
	AwaitsInput  bool      `json:"awaits_input"`  // it has not been seen to draw its input
	AwaitsPrompt bool      `json:"awaits_prompt"` // the prompt that it was launched with has not met its hook
}

// Pending reports whether anything is still awaited.
func (s Startup) Pending() bool { return s.AwaitsInput || s.AwaitsPrompt }

// Screen is what the last look at an agent's pane showed that its State does not tell.
type Screen struct {
	Dialog  client.Dialog `json:"dialog"`  // the open dialog, if it has a name
	Unknown bool          `json:"unknown"` // it shows neither the client's input nor a dialog
}

// needsCourier reports whether the courier has work on the agent even when no mail waits: mail that it is working on,
// the end of its start-up, or text of ours that may stand in its input.
func (a *Agent) needsCourier() bool {
	if a.State == Gone {
		return a.Turn.Unfinished
	}
	almostStarted := a.Hooked && a.State == Starting
	return a.Turn.Unfinished || almostStarted || a.Ring.Typed != ""
}
