package taskagent

import (
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
)

// These rules say what the scheduler is told of a live agent. They read no store, file or clock.

const (
	// fullPercent is the use of its context at which a session is replaced.
	fullPercent = 85
	// jobTime is how long a job in the background may keep an idle agent from being reminded. A server never ends.
	jobTime = 5 * time.Minute
	// interruptTime is how long an API error may look like the person's Esc, until its hook has come.
	interruptTime = 2 * time.Second
	// wakeTime is how long after its limit's reset an agent is given to go on by itself or by a ring.
	wakeTime = 2 * time.Minute
	// recordTime is how long after a limit's hook its record, which says when it ends, may take to reach the transcript.
	recordTime = 3 * time.Second
	// unknownLimitTime is how long a limit is taken to last if its end is not known, and no ring tries it meanwhile.
	unknownLimitTime = 15 * time.Minute
)

// sighting is all that is known of a live agent at one moment.
type sighting struct {
	agent       *team.Agent
	now         time.Time
	mail        mail.Count
	written     time.Time // This is when its transcript last grew.
	contextUsed int
	gateRuns    bool
	stall       delivery.Stall
	question    *mail.Message
}

func (s sighting) session() task.Session {
	a := s.agent
	session := task.Session{CameUp: a.Hooked, Since: a.Since, PersonActed: s.personActed()}
	session.ContextFull = s.contextUsed >= fullPercent && !a.Turn.Interrupted
	switch {
	case a.State == team.Limited:
		return s.limited(session)
	case s.stall.Text != "":
		session.Activity, session.Detail, session.Command = task.Asking, s.stall.Text, s.stall.Fix
	case s.awaitsAnswer():
		session.Activity, session.Detail = task.Asking, oneLine(s.question.Body)
		session.Command = "handoff reply " + s.question.ID + " '…'"
	case s.isBusy():
		session.Activity = task.Busy
		if s.written.After(session.Since) {
			session.Since = s.written
		}
		if s.mail.Oldest.After(session.Since) {
			session.Since = s.mail.Oldest
		}
	default:
		session.Activity, session.Detail = task.Idle, oneLine(a.Turn.LastWords)
	}
	return session
}

// limited describes an agent that its client reports at a usage limit. Once the limit has ended, the courier rings it.
// No ring passes a dialog, which we never answer, so then a successor takes over.
func (s sighting) limited(session task.Session) task.Session {
	limit := s.agent.Limit
	hasDialog := limit.Dialog || limit.At.IsZero()
	ends := limit.Resets
	if !ends.After(limit.At) {
		ends = s.agent.Since.Add(unknownLimitTime)
	}
	switch {
	case awaitsEndOfLimit(s.agent, s.now):
		session.Activity, session.LookAgain = task.Busy, limit.At.Add(recordTime)
	case s.now.Before(ends):
		session.Activity, session.Resets = task.Limited, ends
	case hasDialog || s.now.Sub(ends) > wakeTime:
		session.Activity, session.NeedsSuccessor = task.Idle, true
	default:
		session.Activity, session.Since = task.Busy, s.now
	}
	return session
}

// awaitsEndOfLimit reports whether the agent's transcript may yet say when its limit ends. A successor would lose that.
func awaitsEndOfLimit(a *team.Agent, now time.Time) bool {
	isKnown := a.Limit.Resets.After(a.Limit.At)
	return a.State == team.Limited && !isKnown && now.Sub(a.Limit.At).Abs() < recordTime
}

// hasMailComing reports whether mail is about to start a turn. After Esc, mail that the session already has starts none.
func (s sighting) hasMailComing() bool {
	unread := s.mail.Delivered > 0 && !s.agent.Turn.Interrupted
	return unread || s.mail.Waking+s.mail.Sent > 0
}

func (s sighting) isBusy() bool {
	a := s.agent
	awaitsJob := a.Session.HasJob && s.now.Sub(a.Since) < jobTime
	return a.State != team.Idle || s.hasMailComing() || s.gateRuns || awaitsJob
}

// wasPrompted reports whether the person has typed a prompt since the agent was last given mail.
func (s sighting) wasPrompted() bool {
	a := s.agent
	return a.Hooked && a.Cause == "" && a.Turn.Began.After(a.Launched)
}

func (s sighting) personActed() bool {
	a := s.agent
	if a.Session.Duty.Knows == "" || s.hasMailComing() {
		return false
	}
	interrupted := a.Turn.Interrupted && s.now.Sub(a.Turn.Ended) >= interruptTime
	return interrupted || s.wasPrompted()
}

// awaitsAnswer reports whether the agent's question is open. The person may have answered it in its pane.
func (s sighting) awaitsAnswer() bool {
	if s.question == nil || s.hasMailComing() {
		return false
	}
	answeredInPane := s.wasPrompted() && s.agent.Turn.Began.After(s.question.Created.Time)
	return !answeredInPane
}
