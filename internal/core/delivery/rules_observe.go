package delivery

import (
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
)

// These rules say what a look at an agent means. Hooks alone are not enough, since they miss Esc, crashes and some errors.

// observation is what the process, the client and the screen showed of an agent.
type observation struct {
	client.Status
	at           time.Time
	process      proc.ID
	alive        bool
	hookless     bool
	selfReported bool // the Status is the client's own word, and was not read off its screen
	screenRead   bool
	screen       client.ScreenState
}

// isOutdated reports whether a hook has said more since the observation was made.
func (o observation) isOutdated(a *team.Agent) bool {
	return a.Process != o.process || a.Since.After(o.at) || a.Turn.Began.After(o.at)
}

// applyObservation brings the state of a live agent in line with what was seen.
func applyObservation(a *team.Agent, o observation, now time.Time) {
	applyObservationToTurn(a, o, now)
	if o.Activity != client.Unknown {
		a.Limit.Dialog, a.Session.HasJob = o.showsLimitDialog(a), o.HasJob
	}
	applyObservationToStartup(a, o, now)
	a.SetState(o.state(a, now), now)
	noteScreen(a, o, now)
}

// applyObservationToTurn ends a turn that is over although no hook said so, which means that the person pressed Esc.
// The client's own word is believed at once, and its screen only after a while.
func applyObservationToTurn(a *team.Agent, o observation, now time.Time) {
	if !a.Turn.Running || o.Activity == client.Unknown {
		return
	}
	if o.Activity != client.Waiting {
		a.Turn.Quiet = time.Time{}
		return
	}
	saysItEnded := o.selfReported && o.Since.After(a.Turn.Began)
	longQuiet := !a.Turn.Quiet.IsZero() && elapsed(a.Turn.Quiet, now) > quietTime
	switch {
	case saysItEnded || longQuiet:
		interruptTurn(a, now)
	case a.Turn.Quiet.IsZero():
		a.Turn.Quiet = now
	}
}

// applyObservationToStartup follows a start-up by the screen. Nothing is awaited for ever: a first prompt may be a command
// that fires no hook, and a client whose hooks work can be reached without keys, whatever it draws.
func applyObservationToStartup(a *team.Agent, o observation, now time.Time) {
	if !a.Startup.Pending() || o.Activity == client.Asking {
		return
	}
	if a.State == team.Blocked && o.showsInput() {
		a.Startup.Since = now // The time that a dialog waited for the person does not count.
	}
	overdue := now.Sub(a.Startup.Since) > team.StartTime
	if o.showsInput() {
		a.Startup.AwaitsInput = false
	}
	if overdue {
		a.Startup.AwaitsPrompt = false
	}
	if overdue && a.Hooked {
		a.Startup.AwaitsInput = false
	}
}

// state joins the observation with what hooks and the transcript have said.
func (o observation) state(a *team.Agent, now time.Time) team.State {
	// A dialog that only the screen told of is gone once the screen shows something else.
	dialogLeft := a.State == team.Blocked && o.showsUnknown() && !a.Turn.Running
	startupEnded := a.State == team.Starting && a.Hooked
	switch {
	case !o.alive:
		return team.Gone
	case o.screen.Limited, o.showsLimitDialog(a):
		return team.Limited
	case o.Activity == client.Asking:
		return team.Blocked
	case o.Activity == client.Unknown && !dialogLeft && !startupEnded:
		return a.State
	case !a.Hooked && !o.hookless && elapsed(a.Startup.Since, now) < team.StartTime:
		return team.Starting // Clients draw their input line before they take keys.
	case a.Hooked && a.Startup.Pending():
		return team.Starting
	case o.Activity == client.Working || a.Turn.Running:
		return team.Busy
	}
	return restingState(a)
}

// noteScreen keeps what the screen showed. A client that is still starting may show anything for a while.
func noteScreen(a *team.Agent, o observation, now time.Time) {
	early := a.Startup.Pending() && elapsed(a.Startup.Since, now) < team.StartTime
	switch {
	case o.screenRead:
		a.Screen = team.Screen{Dialog: o.screen.Dialog, Unknown: o.showsUnknown() && !early}
	case a.State != team.Blocked:
		a.Screen.Dialog = ""
	}
}

func (o observation) showsInput() bool {
	return o.screen.Activity == client.Waiting || o.screen.Activity == client.Working
}

func (o observation) showsUnknown() bool {
	return o.screenRead && o.Activity != client.Asking && o.screen.Activity == client.Unknown
}

// showsLimitDialog reports whether a dialog is open while a usage limit has stopped the agent, as Claude Code's is at a weekly limit.
func (o observation) showsLimitDialog(a *team.Agent) bool {
	return o.Activity == client.Asking && !a.Limit.At.IsZero()
}

// NeedsLook is NeedsPolling, but not for an agent that has only just been launched or prompted.
func NeedsLook(a *team.Agent, now time.Time) bool {
	return NeedsPolling(a) && !isTooEarlyToRead(a, clients.Named(a.Client).Traits(), now)
}

// NeedsPolling reports whether an agent is in a state that can end without a hook.
func NeedsPolling(a *team.Agent) bool {
	return a.State == team.Busy || a.State == team.Blocked || a.State == team.Starting || hasLimitDialog(a)
}
