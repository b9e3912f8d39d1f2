package delivery

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"slices"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/home"
)

// withheld stands in for the text of an agent's own mail while its client refuses outside messages.
const withheld = "(This text is held until the user lets mail in.)"

const noSuchAgentYet = "no agent has this name yet"

// describe fills in the messages' bodies, and why those that wait do so.
func (r *Request) describe(messages ...*mail.Message) error {
	agents := map[mail.Box]*team.Agent{}
	for _, m := range messages {
		if m.State.Reached(mail.Read) {
			continue
		}
		a, known := agents[recipientOf(m)]
		if !known {
			var err error
			if a, err = team.Get(r.DB, m.Scope, m.To); err != nil {
				return fmt.Errorf("look up agent %s: %w", m.To, err)
			}
			agents[recipientOf(m)] = a
		}
		m.Held = r.whyWaiting(a, m)
	}
	if err := mail.LoadBodies(r.DB, messages...); err != nil {
		return err
	}
	r.withholdRefused(messages)
	return nil
}

// withholdRefused hides the text of the caller's own queued mail, if its client refuses outside messages.
func (r *Request) withholdRefused(messages []*mail.Message) {
	waitsForCaller := func(m *mail.Message) bool { return m.State == mail.Queued && r.owns(recipientOf(m)) }
	if r.Agent == nil || !slices.ContainsFunc(messages, waitsForCaller) || clientRefusal(r.Agent) == "" {
		return
	}
	for _, m := range messages {
		if waitsForCaller(m) {
			m.Body = withheld
		}
	}
}

// whyWaiting says why a message is waiting for its agent, or is "". The agent is nil if none has the name.
func (r *Request) whyWaiting(a *team.Agent, m *mail.Message) string {
	if mail.Host(m.To) != "" {
		return r.whyRemoteWaiting(m)
	}
	if a != nil && m.State == mail.Sent && slices.Contains(a.Ring.Pasted, m.ID) {
		return a.Held // Its paste still waits for Enter.
	}
	waits := m.State == mail.Queued || m.State == mail.Delivered
	if !waits || m.To == team.User {
		return ""
	}
	if stopped := r.StopReason(m.Scope); stopped != "" {
		return stopped
	}
	if a == nil {
		return noSuchAgentYet
	}
	if reason := r.obstacle(a, r.Scope); reason != "" {
		return reason
	}
	switch {
	case m.State == mail.Delivered:
		return ""
	case m.Silent:
		return "silent; it comes with the next turn"
	case a.State == team.Busy:
		return "busy; it comes after the current step"
	case home.CourierOff(r.Env.Get) && !files.Locked(r.Home.CourierLock()):
		return "no courier runs to ring it; `handoff courier start` starts one"
	}
	return ""
}

// obstacle says what keeps all mail from an agent, or is "". Its commands are written for someone in the scope from.
func (s *Service) obstacle(a *team.Agent, from string) string {
	stall := s.Stall(a, from).Text
	if !a.Alive(s.Now()) {
		return "gone; " + cmp.Or(stall, "it waits for the next session")
	}
	if barred := s.barReason(a); barred != "" {
		return barred
	}
	switch a.State {
	case team.Blocked:
		return cmp.Or(stall, dialogOpen)
	case team.Limited:
		if hasLimitDialog(a) {
			return "usage limit; its dialog waits for the person"
		}
		return "usage limit; it is woken at " + plain.Clock(a.Limit.At.Add(s.limitPause(a)))
	case team.Starting:
		return cmp.Or(stall, "starting")
	}
	if s.isRingUseless(a) {
		return stall
	}
	// Each hand-over clears Held, even one that then comes to nothing.
	if reason := whyRingsFail(a); reason != nil && a.Held == "" && a.Hooked {
		return reason.Error()
	}
	return a.Held
}

// heldError is a reason to wait, as opposed to a fault.
type heldError string

func (h heldError) Error() string { return string(h) }

const errFetched heldError = "a reader has taken earlier mail and not yet printed it; that is given up after a minute"

// noteHeld stores why the agent could not be reached or, for a nil outcome, that it could. Any other error is passed on.
func (s *Service) noteHeld(a *team.Agent, outcome error) error {
	reason, held := errors.AsType[heldError](outcome)
	if outcome != nil && !held {
		return outcome
	}
	if a.Held == string(reason) {
		return nil
	}
	if held {
		log.Printf("%s: held: %s", a.Address(""), reason)
	}
	return s.updateAgent(a.Key(), func(a *team.Agent) { a.Held = string(reason) })
}
