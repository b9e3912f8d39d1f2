package delivery

import (
	"fmt"
	"slices"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
)

// These rules say when the courier rings an agent, by which method, and when it looks again.

// maxVainRings is the number of rings without a result after which the person is told that something is wrong.
const maxVainRings = 3

// isTooEarlyToRead reports whether the agent has only just been launched or prompted. Its next hook then comes sooner
// than anything that only its screen would show.
func isTooEarlyToRead(a *team.Agent, traits client.Traits, now time.Time) bool {
	switch {
	case traits.Hookless:
		return false
	case a.State == team.Starting:
		return !a.Hooked && elapsed(a.Launched, now) < hookTime
	}
	return a.State == team.Busy && a.Turn.Running && elapsed(a.Turn.Began, now) < hookTime
}

// shouldReadScreen reports whether a look at the agent is worth the process that reading its screen costs.
func shouldReadScreen(a *team.Agent, count mail.Count, stopped bool) bool {
	if isBusyAfterTurn(a) || a.State == team.Blocked || a.State == team.Starting {
		return true
	}
	unread := count.Delivered > 0 && !a.Turn.Interrupted
	mailWaits := unread || count.Waking+count.Sent > 0
	return mailWaits && !stopped
}

// ringInput is what isRingDue needs to know beside the agent and its mailbox.
type ringInput struct {
	selfReported bool          // the agent's state is its client's own word
	owesAnswer   bool          // it has a request to answer; this matters only after a usage limit
	limitPause   time.Duration // how long it is left alone after a usage limit
}

// isRingDue reports whether the agent is to be rung now, provided that no switch or setting forbids it.
func isRingDue(a *team.Agent, count mail.Count, in ringInput, now time.Time) bool {
	if count.Sent > 0 {
		return false // The last hand-over must be proved or given up first.
	}
	return canTakeRing(a, in) && hasReasonToRing(a, count, in, now) && elapsed(a.Ring.At, now) >= pauseAfterRing(a)
}

func canTakeRing(a *team.Agent, in ringInput) bool {
	switch a.State {
	case team.Idle:
		return true
	case team.Limited:
		return !a.Limit.Dialog
	case team.Busy:
		// A client that reports its own state stays busy while background work runs, and takes a ring without keys then.
		return in.selfReported && !a.Turn.Running
	}
	return false
}

func hasReasonToRing(a *team.Agent, count mail.Count, in ringInput, now time.Time) bool {
	// After Esc the person has said stop, and mail that the session already has is no reason to go on.
	unread := count.Delivered > 0 && !a.Turn.Interrupted && a.State != team.Busy && isSettled(a, now)
	hasMail := count.Waking > 0 || unread
	if a.Limit.At.IsZero() {
		return hasMail
	}
	hasWork := hasMail || in.owesAnswer || a.Turn.Unfinished
	return hasWork && elapsed(a.Limit.At, now) >= in.limitPause
}

// pauseAfterRing returns how long after one ring the next may follow.
func pauseAfterRing(a *team.Agent) time.Duration {
	var pause time.Duration
	// The first ring after a usage limit has had the limit's own pause.
	if a.Ring.Misses > 0 && a.Ring.At.After(a.Limit.At) {
		pause = backoff(time.Second, a.Ring.Misses-1, 8)
	}
	if a.Ring.Answered.Before(a.Ring.At) {
		pause = max(pause, a.Ring.Timeout)
	}
	return pause
}

// pauseAfterLimit returns how long an agent is left alone after a usage limit: until the time that its client named,
// or else for a time that doubles with each limit in a row.
func pauseAfterLimit(limit team.Limit, retrySeconds int) time.Duration {
	if limit.Resets.After(limit.At) {
		return limit.Resets.Sub(limit.At) + time.Second
	}
	return backoff(time.Duration(max(1, retrySeconds))*time.Second, limit.Count-1, 5)
}

// orderRingMethods returns those of a client's methods that can reach the agent now, in the order in which to try them.
// A method that went unheard twice gives way to the next. switched says that the pane may show another session.
func orderRingMethods(a *team.Agent, methods []client.RingMethod, switched bool) []client.RingMethod {
	sessionUnknown := !a.Hooked && a.Session.ID == ""
	keysOnly := sessionUnknown || switched
	var usable []client.RingMethod
	for _, method := range methods {
		ignored := method.IgnoredAfterEsc && a.Turn.Interrupted
		needsSession := keysOnly && !isTyped(method)
		if !ignored && !needsSession {
			usable = append(usable, method)
		}
	}
	// If keys are the only method they stay, so that the typing guard can say what is missing.
	if len(usable) > 1 && a.Pane.ID == "" {
		usable = slices.DeleteFunc(usable, isTyped)
	}
	if len(usable) == 0 {
		return nil
	}
	first := a.Ring.Unheard / 2 % len(usable)
	return slices.Concat(usable[first:], usable[:first])
}

func isTyped(method client.RingMethod) bool { return method.Ring == nil }

// recordRing notes a ring that went out at a time. Its hook, and even its whole turn, may have run since.
func recordRing(a *team.Agent, at time.Time, timeout time.Duration, now time.Time) {
	unheard := a.Ring.Answered.Before(at)
	if unheard {
		a.Ring.Unheard++
	}
	if unheard || a.Turn.Running {
		a.Ring.Misses++
	}
	if elapsed(a.Ring.Hour, now) > time.Hour {
		a.Ring.Hour, a.Ring.InHour = at, 0
	}
	a.Ring.At, a.Ring.Timeout = at, timeout
	a.Ring.InHour++
}

// isRungTooOften reports whether the agent has had all its rings for this hour. A limit of zero is none.
func isRungTooOften(a *team.Agent, limit int, now time.Time) bool {
	return limit > 0 && a.Ring.InHour >= limit && elapsed(a.Ring.Hour, now) <= time.Hour
}

// whyRingsFail says why mail waits although the agent is being rung, or is nil.
func whyRingsFail(a *team.Agent) error {
	switch {
	case a.Ring.Unheard >= maxVainRings:
		return heldError(fmt.Sprintf("%d rings went unheard; its hooks may be off or not trusted", a.Ring.Unheard))
	case a.Ring.Misses >= maxVainRings && a.Limit.At.IsZero():
		return heldError(fmt.Sprintf("%d rings got no reply from the model; another hook may block its prompts, or its API fails",
			a.Ring.Misses))
	}
	return nil
}

// nextLook returns how soon the courier is to look at a live agent again. That is soon where a change is
// expected that no hook will announce.
func nextLook(a *team.Agent, count mail.Count, now time.Time) time.Duration {
	justChanged := !isSettled(a, now)
	awaitsRecord := justChanged && count.InFlight() > 0
	justHandedOver := a.Handover.Mark != "" && elapsed(a.Handover.At, now) < settleTime
	aboutToBeIdle := justChanged && count.Waking > 0 && isBusyAfterTurn(a)
	aboutToBeUp := a.State == team.Starting && a.Hooked && elapsed(a.Startup.Since, now) < drawTime
	if awaitsRecord || justHandedOver || aboutToBeIdle || aboutToBeUp {
		return soon
	}
	return later
}
