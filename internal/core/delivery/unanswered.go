package delivery

import (
	"fmt"
	"slices"
	"time"

	"handoff/internal/client/skills"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// notifyUnanswered tells those who are owed an answer that the agent has stopped, hit its limit or exited without giving one.
func (s *Service) notifyUnanswered(tx store.Q, a *team.Agent) error {
	if isBackFromLimit(a) {
		return forgetTold(tx, a, toldLimited)
	}
	cause := silenceOf(a, s.Now())
	if cause.reason == "" {
		return nil
	}
	except := mail.Dead
	if cause.reason == toldStopped {
		except = mail.Queued // An agent cannot have abandoned what it has not yet been given.
	}
	owed, err := Box(a).OwedAndNotTold(tx, cause.reason, except)
	if err != nil {
		return fmt.Errorf("list the requests to %s: %w", a.Name, err)
	}
	owed = slices.DeleteFunc(owed, func(m *mail.Message) bool { return !cause.isNewsTo(a, m) })
	if cause.reason == toldStopped && len(owed) > 0 {
		if owed, err = s.abandoned(tx, a, owed); err != nil {
			return err
		}
	}
	for _, m := range owed {
		if err := mail.NoteTold(tx, m, cause.reason); err != nil {
			return err
		}
		if err := QueueNotice(tx, senderOf(m), m, cause.notice(a, m)); err != nil {
			return err
		}
	}
	return nil
}

// forgetTold lets senders hear a reason again, because the agent has come back from it.
func forgetTold(tx store.Q, a *team.Agent, reason string) error {
	owed, err := Box(a).OwedAndTold(tx, reason)
	if err != nil {
		return fmt.Errorf("list the requests to %s: %w", a.Name, err)
	}
	for _, m := range owed {
		if err := mail.NoteTold(tx, m, ""); err != nil {
			return err
		}
	}
	return nil
}

// abandoned returns those of an idle agent's open requests that nothing will bring it back to.
func (s *Service) abandoned(q store.Q, a *team.Agent, owed []*mail.Message) ([]*mail.Message, error) {
	now := s.Now()
	count, err := Box(a).CountUpToOne(q)
	if err != nil {
		return nil, fmt.Errorf("count the mail of %s: %w", a.Name, err)
	}
	if willResume(a, count, now) {
		return nil, nil
	}
	awaited, err := Box(a).Awaited(q)
	if err != nil {
		return nil, fmt.Errorf("list the requests from %s: %w", a.Name, err)
	}
	var left []*mail.Message
	for _, m := range owed {
		if !isAbandoned(a, m, awaited, now) {
			continue
		}
		handedBack, err := isHandedBackInFile(q, a, m, now)
		if err != nil {
			return nil, err
		}
		if !handedBack {
			left = append(left, m)
		}
	}
	if len(left) == 0 {
		return nil, nil
	}
	// A client may move a long command to the background, so that the turn ends before its hand-back is sent.
	if runs, justEnded := lane.GateIn(s.Home, LaneDir(a)); runs || justEnded {
		return nil, nil
	}
	return left, nil
}

// isHandedBackInFile reports whether the auditor's inbox file has been written since the implementer was given a request.
// That answers the auditor's own requests, and others wait for as long as the auditor is at work on it.
func isHandedBackInFile(q store.Q, a *team.Agent, request *mail.Message, now time.Time) (bool, error) {
	if !team.Same(a.Name, skills.Implementer) {
		return false, nil
	}
	state, err := mail.Box{Scope: a.Scope, Name: skills.Auditor}.LastStateAfter(q, team.File, request.ID)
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
	if err != nil {
		return false, fmt.Errorf("look up the auditor: %w", err)
	}
	return isUnderReview(state, auditor, now), nil
}

// SuppressNotice lets an agent end its turn with these senders' requests open and no notice of that, since the stop is
// reported in other words. They still hear if it exits or hits its limit.
func SuppressNotice(tx store.Q, agent mail.Box, senders ...string) error {
	owed, err := agent.Owed(tx)
	if err != nil {
		return fmt.Errorf("list the requests to %s: %w", agent.Name, err)
	}
	for _, m := range owed {
		named := slices.ContainsFunc(senders, func(name string) bool { return team.Same(name, m.From) })
		if !named || m.Told != "" {
			continue
		}
		if err := mail.NoteTold(tx, m, toldStopped); err != nil {
			return err
		}
	}
	return nil
}

// WasToldOfLimit reports whether the last word to a request's sender was that its recipient hit a usage limit.
func WasToldOfLimit(request *mail.Message) bool { return request.Told == toldLimited }
