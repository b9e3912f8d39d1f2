package delivery

import (
	"slices"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
)

// These rules move an agent through its start-up, its turns and its end. Hooks, transcripts and observations all use them.

// newStartup returns what a newly enrolled session has yet to do.
func newStartup(e Enrolment, traits client.Traits, now time.Time) team.Startup {
	if e.State != team.Starting {
		return team.Startup{}
	}
	prompted := e.Prompted || traits.LateHooks
	return team.Startup{Since: now, AwaitsInput: e.Pane.ID != "", AwaitsPrompt: prompted && !traits.Hookless}
}

// runTurn notes that a turn has begun or goes on.
func runTurn(a *team.Agent, id string, now time.Time) {
	a.Turn.Running, a.Turn.ID, a.Turn.LastWords = true, id, ""
	a.Turn.Interrupted, a.Turn.Quiet = false, time.Time{}
	a.SetState(team.Busy, now)
}

// endTurn notes that the turn has come to its end.
func endTurn(a *team.Agent, now time.Time) {
	a.Turn = team.Turn{ID: a.Turn.ID, Began: a.Turn.Began, Ended: now, LastWords: a.Turn.LastWords}
	a.SetState(restingState(a), now)
}

// interruptTurn notes that the person has ended the turn.
func interruptTurn(a *team.Agent, now time.Time) {
	endTurn(a, now)
	a.Turn.Interrupted = true
}

// failTurn ends the turn on an API error. After a usage limit, work on mail is still to be finished.
func failTurn(a *team.Agent, limited bool, now time.Time) {
	// An observation may have taken the same failure for an interruption, a moment before its hook came.
	interruptedOnMail := a.Turn.Interrupted && a.Cause != ""
	wasOnMail := a.Turn.Unfinished || interruptedOnMail
	if limited && a.Limit.At.IsZero() {
		a.Limit.At, a.Limit.Dialog = now, false
		a.Limit.Count++
	}
	endTurn(a, now)
	a.Turn.Unfinished = limited && wasOnMail
}

// markGone notes that the agent's session has ended.
func markGone(a *team.Agent, now time.Time) {
	if a.Hooked && a.State != team.Gone {
		a.CutOff = a.Turn.Running || a.State == team.Limited
	}
	a.Turn, a.Limit, a.Held = team.Turn{}, team.Limit{}, ""
	a.Startup, a.Screen = team.Startup{}, team.Screen{}
	a.Session.HasJob = false
	a.SetState(team.Gone, now)
}

// restingState returns the state of a live agent in which no turn runs.
func restingState(a *team.Agent) team.State {
	switch {
	case a.Startup.Pending():
		return team.Starting
	case a.Limit.At.IsZero():
		return team.Idle
	}
	return team.Limited
}

// isResting reports whether the agent waits for a prompt, with or without a usage limit.
func isResting(a *team.Agent) bool { return a.State == team.Idle || a.State == team.Limited }

// isBusyAfterTurn reports whether the client still works although its turn has had its last hook.
func isBusyAfterTurn(a *team.Agent) bool { return a.State == team.Busy && !a.Turn.Running }

// hasLimitDialog reports whether the agent's usage limit is a dialog, which only the person may answer.
func hasLimitDialog(a *team.Agent) bool {
	byDialog := a.Limit.Dialog || a.Limit.At.IsZero()
	return a.State == team.Limited && byDialog
}

// noteGiven notes that the agent now works on these messages, so that what it sends continues the longest of their chains.
func noteGiven(a *team.Agent, messages []*mail.Message) {
	a.Cause = slices.MaxFunc(messages, func(x, y *mail.Message) int { return x.Hops - y.Hops }).ID
	a.Turn.Unfinished, a.Held = true, ""
}

// mayHaveStoppedReading reports whether the model may no longer read the output of a command that began at a time.
// Mail that such a command took would be lost, so it is left to the hooks. A shellWait of zero is no limit.
func mayHaveStoppedReading(a *team.Agent, began time.Time, shellWait time.Duration, now time.Time) bool {
	if !a.Hooked {
		return false
	}
	wentOnWithout := shellWait > 0 && elapsed(began, now) > shellWait
	return wentOnWithout || a.Turn.Ended.After(began)
}
