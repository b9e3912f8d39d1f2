package delivery

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/client/skills"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// What a request's sender has been told. It hears each reason once in a row.
const (
	toldStopped = "ended its turn"
	toldLimited = "hit its usage limit"
	toldGone    = "has exited"
)

// steerTime is how long an agent that the person has interrupted or prompted is left to them.
const steerTime = 10 * time.Minute

// tellOfSilence tells those who are owed an answer that the agent has stopped, hit its limit or died without giving one.
func (o *Service) tellOfSilence(tx store.Q, a *team.Agent) error {
	owed, err := Box(a).Owed(tx)
	if err != nil || len(owed) == 0 {
		return err
	}
	if a.State == team.Busy && a.Limit.Count == 0 {
		if err := forgetTold(tx, owed, toldLimited); err != nil {
			return err
		}
	}
	owed = slices.DeleteFunc(owed, func(m *mail.Message) bool { return m.State == mail.Dead || splitAddress(m.From, m.Scope) == Box(a) })

	var reason, outlook string
	switch {
	case a.State == team.Gone:
		reason, outlook = toldGone, "Its next session will be given the request."
	case askedOfLimit(a):
		reason, outlook = toldLimited, "It waits for the person to answer its dialog. To move its work now: handoff next "+a.Name+" --launch --client CLIENT"
	case a.State == team.Limited:
		reason, outlook = toldLimited, "It will be woken when the limit ends. To move its work now: handoff next "+a.Name+" --replace --client CLIENT"
	case a.State == team.Idle && since(a.Since) >= settleTime:
		reason, outlook = toldStopped, "The request stays open; remind it if you still need the answer."
		if owed, err = o.abandoned(tx, a, owed); err != nil {
			return err
		}
	default:
		return nil
	}
	for _, m := range owed {
		if m.Told == reason {
			continue
		}
		if err := mail.NoteTold(tx, m, reason); err != nil {
			return err
		}
		sender := splitAddress(m.From, m.Scope)
		text := fmt.Sprintf("%s %s without answering your %s %s. %s", a.Address(sender.Scope), reason, m.Type, m.ID, outlook)
		if reason == toldStopped && steered(a, m) {
			text += " The user interrupted or prompted it last, so it may have other orders."
		}
		if err := QueueNotice(tx, sender, m, text); err != nil {
			return err
		}
	}
	return nil
}

// forgetTold lets senders hear a reason again, because the agent has come back from it.
func forgetTold(tx store.Q, owed []*mail.Message, reason string) error {
	for _, m := range owed {
		if m.Told != reason {
			continue
		}
		m.Told = ""
		if err := mail.NoteTold(tx, m, ""); err != nil {
			return err
		}
	}
	return nil
}

// forgetLastDeath makes a session's end news again, if that session had come up. A launch that never did is no further death.
func forgetLastDeath(tx store.Q, a *team.Agent) error {
	neverUp := a.State == team.Starting && !a.Hooked
	if neverUp || a.State == team.Gone {
		return nil
	}
	owed, err := Box(a).Owed(tx)
	if err != nil {
		return err
	}
	return forgetTold(tx, owed, toldGone)
}

// abandoned returns those of an idle agent's open requests that nothing will bring it back to, and whose senders do not know that yet.
func (o *Service) abandoned(q store.Q, a *team.Agent, owed []*mail.Message) ([]*mail.Message, error) {
	count, err := Box(a).Count(q)
	if err != nil {
		return nil, err
	}
	if count.Waking+count.Sent > 0 && a.Held == "" {
		return nil, nil // It is about to be woken, perhaps by the answer that it stopped for.
	}
	if a.Session.HasJob && since(a.Since) < steerTime {
		return nil, nil // It may be waiting for its job. One that runs for good, such as a server, excuses it only so long.
	}
	awaited, err := Box(a).Awaited(q)
	if err != nil {
		return nil, err
	}
	var left []*mail.Message
	for _, m := range owed {
		if m.Told == toldStopped || !stoppedAfter(a, m) || passedOn(m, awaited) {
			continue
		}
		if steered(a, m) && since(a.Since) < steerTime {
			continue
		}
		inReview, err := handedBackInFile(q, a, m)
		if err != nil {
			return nil, err
		}
		if !inReview {
			left = append(left, m)
		}
	}
	if len(left) == 0 {
		return nil, nil
	}
	// A client may move a long command to the background, so that the turn ends before its hand-back is sent.
	if runs, justEnded := lane.GateIn(o.Home, LaneDir(a)); runs || justEnded {
		return nil, nil
	}
	return left, nil
}

// stoppedAfter reports whether an idle agent had been given a request when its turn ended.
func stoppedAfter(a *team.Agent, request *mail.Message) bool {
	if request.State == mail.Delivered {
		return a.Turn.Interrupted
	}
	return request.State == mail.Read
}

// steered reports whether the person has interrupted or prompted the session since it was given a request.
// The prompt with which a later session was launched is not the person's.
func steered(a *team.Agent, request *mail.Message) bool {
	prompted := a.Cause == "" && a.Turn.Began.After(a.Launched) && request.Updated.After(a.Launched)
	return a.Turn.Interrupted || prompted
}

// passedOn reports whether an agent that has stopped is only waiting for an answer that it has asked for since it was
// asked itself, from another agent, the request's sender or the person. That answer, or the notice that none comes, wakes it again.
func passedOn(request *mail.Message, awaited []*mail.Message) bool {
	return slices.ContainsFunc(awaited, func(m *mail.Message) bool {
		toItself := team.Same(m.To, request.To)
		return m.Created.After(request.Created.Time) && m.Told == "" && m.State != mail.Dead && !toItself
	})
}

// handedBackInFile reports whether the auditor's inbox file has been written since the implementer was given a request.
// That answers the auditor's own requests, and others wait for as long as the auditor is at work on it.
func handedBackInFile(q store.Q, a *team.Agent, request *mail.Message) (bool, error) {
	if !team.Same(a.Name, skills.Implementer) {
		return false, nil
	}
	state, err := store.First(q, store.Column[string], `SELECT state FROM messages
		WHERE scope = ? AND n > (SELECT n FROM messages WHERE id = ?) AND sender = ? AND recipient = ? ORDER BY n DESC LIMIT 1`,
		a.Scope, request.ID, team.File, skills.Auditor)
	if err != nil {
		return false, fmt.Errorf("look for a hand-back in a file: %w", err)
	}
	if state == "" {
		return false, nil
	}
	if team.Same(request.From, skills.Auditor) {
		return true, nil
	}
	auditor, err := team.Get(q, a.Scope, skills.Auditor)
	if err != nil || auditor == nil || auditor.State == team.Gone {
		return false, err
	}
	switch mail.State(state) {
	case mail.Queued, mail.Sent, mail.Delivered:
		return true, nil
	case mail.Read:
		return auditor.State != team.Idle || since(auditor.Since) < settleTime, nil
	default:
		return false, nil
	}
}

// SenderName returns the name of a message's sender, without its scope and host.
func SenderName(m *mail.Message) string {
	name, _, _ := strings.Cut(m.From, "@")
	return name[strings.LastIndexByte(name, '/')+1:]
}

// WasToldOfLimit reports whether the last word to a request's sender was that its recipient hit a usage limit.
func WasToldOfLimit(request *mail.Message) bool { return request.Told == toldLimited }
