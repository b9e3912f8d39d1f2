package delivery

import (
	"fmt"
	"slices"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
)

// These rules say who is told that their request has no answer, and why.

// What a request's sender has been told. These words are stored, and a sender hears each reason once in a row.
const (
	toldStopped = "ended its turn"
	toldLimited = "hit its usage limit"
	toldGone    = "has exited"
)

// silence is the cause for which an agent gives no answer. The zero silence means that an answer may still come.
type silence struct {
	reason  string // one of the told constants
	outlook string // what happens next, or what the sender can do
}

// silenceOf returns the cause for which the agent does not work on its requests.
func silenceOf(a *team.Agent, now time.Time) silence {
	moveWork := " To move its work now: handoff next " + a.Name
	switch {
	case a.State == team.Gone:
		return silence{toldGone, "Its next session will be given the request."}
	case hasLimitDialog(a):
		return silence{toldLimited, "It waits for the person to answer its dialog." + moveWork + " --launch --client CLIENT"}
	case a.State == team.Limited:
		return silence{toldLimited, "It will be woken when the limit ends." + moveWork + " --replace --client CLIENT"}
	case a.State == team.Idle && isSettled(a, now):
		return silence{toldStopped, "The request stays open; remind it if you still need the answer."}
	}
	return silence{}
}

// isNewsTo reports whether the sender of a request has yet to hear of this silence.
func (c silence) isNewsTo(a *team.Agent, request *mail.Message) bool {
	return request.Told != c.reason && request.State != mail.Dead && senderOf(request) != Box(a)
}

// notice returns the text that tells the sender of a request.
func (c silence) notice(a *team.Agent, request *mail.Message) string {
	name := a.Address(senderOf(request).Scope)
	text := fmt.Sprintf("%s %s without answering your %s %s. %s", name, c.reason, request.Type, request.ID, c.outlook)
	if c.reason == toldStopped && wasSteered(a, request) {
		text += " The user interrupted or prompted it last, so it may have other orders."
	}
	return text
}

// isBackFromLimit reports whether the agent works and its model replies, so that another usage limit would be news.
func isBackFromLimit(a *team.Agent) bool { return a.State == team.Busy && a.Limit.Count == 0 }

// isExitNews reports whether the end of the agent's session is to be told even to those who heard of an earlier one.
// The end of a launch that never came up is not.
func isExitNews(a *team.Agent) bool {
	neverUp := a.State == team.Starting && !a.Hooked
	return !neverUp && a.State != team.Gone
}

// willResume reports whether an idle agent is likely to go on with its work without a reminder.
func willResume(a *team.Agent, count mail.Count, now time.Time) bool {
	// The mail that wakes it may be the answer that it stopped for.
	aboutToBeWoken := count.Waking+count.Sent > 0 && a.Held == ""
	// A job may run for good, as a server does, so it counts only for a while.
	awaitsJob := a.Session.HasJob && elapsed(a.Since, now) < steerTime
	return aboutToBeWoken || awaitsJob
}

// isAbandoned reports whether an idle agent has left a request with nothing to bring it back there.
// awaited is the agent's own requests that have no answer yet.
func isAbandoned(a *team.Agent, request *mail.Message, awaited []*mail.Message, now time.Time) bool {
	leftToPerson := wasSteered(a, request) && elapsed(a.Since, now) < steerTime
	return hadSeen(a, request) && !wasPassedOn(request, awaited) && !leftToPerson
}

// hadSeen reports whether an idle agent had been given a request when its turn ended, and will not be rung for it again.
func hadSeen(a *team.Agent, request *mail.Message) bool {
	if request.State == mail.Delivered {
		return a.Turn.Interrupted
	}
	return request.State == mail.Read
}

// wasSteered reports whether the person has interrupted or prompted the session since it was given a request.
// The prompt with which a later session was launched is not the person's.
func wasSteered(a *team.Agent, request *mail.Message) bool {
	prompted := a.Cause == "" && a.Turn.Began.After(a.Launched) && request.Updated.After(a.Launched)
	return a.Turn.Interrupted || prompted
}

// wasPassedOn reports whether the recipient of a request has since asked somebody else, and still waits for that answer.
// The answer, or the notice that none comes, wakes it again.
func wasPassedOn(request *mail.Message, awaited []*mail.Message) bool {
	return slices.ContainsFunc(awaited, func(m *mail.Message) bool {
		toItself := team.Same(m.To, request.To)
		return m.Created.After(request.Created.Time) && m.Told == "" && m.State != mail.Dead && !toItself
	})
}

// isUnderReview reports whether the auditor, who may be nil, has yet to finish with a hand-back that is in this state.
func isUnderReview(handback mail.State, auditor *team.Agent, now time.Time) bool {
	if auditor == nil || auditor.State == team.Gone {
		return false
	}
	switch handback {
	case mail.Queued, mail.Sent, mail.Delivered:
		return true
	case mail.Read:
		return auditor.State != team.Idle || !isSettled(auditor, now)
	}
	return false
}
