package delivery

import (
	"cmp"
	"errors"
	"log"
	"slices"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// withheld stands in for the text of an agent's own mail while its client refuses outside messages.
const withheld = "(This text is held until the user lets mail in.)"

// describe fills in the messages' bodies, and why those that wait do so.
func (d *Request) describe(messages ...*mail.Message) error {
	agents := map[mail.Box]*team.Agent{}
	for _, m := range messages {
		if m.State.Reached(mail.Read) {
			continue
		}
		box := mail.Box{Scope: m.Scope, Name: m.To}
		a, known := agents[box]
		if !known {
			var err error
			if a, err = team.Get(d.DB, m.Scope, m.To); err != nil {
				return err
			}
			agents[box] = a
		}
		m.Held = d.held(a, m)
	}
	err := mail.LoadBodies(d.DB, messages...)
	waits := func(m *mail.Message) bool {
		return m.State == mail.Queued && d.is(mail.Box{Scope: m.Scope, Name: m.To})
	}
	if d.Agent != nil && slices.ContainsFunc(messages, waits) && refusal(d.Agent) != "" {
		for _, m := range messages {
			if waits(m) {
				m.Body = withheld
			}
		}
	}
	return err
}

// held says why a message is waiting for its agent, which is nil if there is none.
func (d *Request) held(a *team.Agent, m *mail.Message) string {
	if mail.Host(m.To) != "" {
		return d.heldAbroad(m)
	}
	if a != nil && m.State == mail.Sent && slices.Contains(a.Ring.Pasted, m.ID) {
		return a.Held // its paste still waits for Enter
	}
	if m.To == team.User || m.State != mail.Queued && m.State != mail.Delivered {
		return ""
	}
	if stopped := d.StopReason(m.Scope); stopped != "" {
		return stopped
	}
	if a == nil {
		return "no agent has this name yet"
	}
	if reason := d.obstacleFor(a, d.Scope); reason != "" {
		return reason
	}
	switch {
	case m.State == mail.Delivered:
		return ""
	case m.Silent:
		return "silent; it comes with the next turn"
	case a.State == team.Busy:
		return "busy; it comes after the current step"
	case home.CourierOff() && !files.Locked(d.Home.CourierLock()):
		return "no courier runs to ring it; `handoff courier start` starts one"
	}
	return ""
}

// obstacle says what keeps all mail from an agent, switches aside.
func (o *Service) obstacle(a *team.Agent) string { return o.obstacleFor(a, a.Scope) }

// obstacleFor is obstacle for someone in the scope from.
func (o *Service) obstacleFor(a *team.Agent, from string) string {
	stall := o.Stall(a, from).Text
	if !a.Alive(time.Now()) {
		return "gone; " + cmp.Or(stall, "it waits for the next session")
	}
	if barred := o.barred(a); barred != "" {
		return barred
	}
	switch a.State {
	case team.Blocked:
		return cmp.Or(stall, dialogOpen)
	case team.Limited:
		if askedOfLimit(a) {
			return "usage limit; its dialog waits for the person"
		}
		return "usage limit; it is rung again at " + plain.Clock(a.Limit.At.Add(o.limitPause(a)))
	case team.Starting:
		return cmp.Or(stall, "starting")
	}
	if o.deaf(a) {
		return stall
	}
	// Each hand-over clears Held, even one that then comes to nothing.
	if err := fruitless(a); err != nil && a.Held == "" && a.Hooked {
		return err.Error()
	}
	return a.Held
}

// heldError is a reason to wait, as opposed to a fault.
type heldError string

func (h heldError) Error() string { return string(h) }

const errFetched heldError = "a reader has taken earlier mail and not yet printed it; that is given up after a minute"

// noteHeld stores why the agent could not be reached, or that it could. Any other error is passed on.
func (o *Service) noteHeld(a *team.Agent, err error) error {
	reason, held := errors.AsType[heldError](err)
	if err != nil && !held {
		return err
	}
	if a.Held == string(reason) {
		return nil
	}
	if held {
		log.Printf("%s: held: %s", a.Address(""), reason)
	}
	_, err = o.Update(a.Key(), func(_ store.Q, a *team.Agent) error {
		a.Held = string(reason)
		return nil
	})
	return err
}
