package digest

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
)

// addPersonsMail adds each request that the person owes an answer to, and one line for the rest of their unread mail.
func (g *gatherer) addPersonsMail(status delivery.Status) error {
	if status.Unread == 0 && len(status.Asked) == 0 {
		return nil
	}
	box := mail.Box{Scope: g.Scope, Name: team.User}
	owed, err := box.Owed(g.DB)
	if err != nil {
		return err
	}
	unread := status.Unread
	for i, m := range owed {
		if !m.State.Reached(mail.Read) {
			unread--
		}
		if g.isOffered(m.ID) {
			continue
		}
		// A body may be a megabyte, so only those that can be listed are read.
		if g.limit < 0 || i < g.limit {
			if err := mail.LoadBodies(g.DB, m); err != nil {
				return err
			}
		}
		g.addRequest(m)
	}
	if unread <= 0 {
		return nil
	}
	oldest, err := box.In(g.DB, mail.Queued, len(owed)+1)
	if err != nil {
		return err
	}
	text := fmt.Sprint(unread, " unread")
	if i := slices.IndexFunc(oldest, func(m *mail.Message) bool { return !m.Owed }); i >= 0 {
		if err := mail.LoadBodies(g.DB, oldest[i]); err != nil {
			return err
		}
		text += "; " + oldest[i].From + ": " + oldest[i].Body
	}
	g.need(Unread, "mail", text, "handoff inbox")
	return nil
}

// isOffered reports whether the command of a task already answers the message with this id.
func (g *gatherer) isOffered(id string) bool {
	for command := range g.offered {
		if strings.Contains(command, id) {
			return true
		}
	}
	return false
}

func (g *gatherer) addRequest(m *mail.Message) {
	switch m.Type {
	case mail.TypeHandback:
		g.need(Approval, m.From, "awaits your verdict: "+m.Body, plain.Shell("handoff", "verdict", "approve", "--to", m.From))
	case mail.TypeChanges, mail.TypeApproval:
		g.need(Approval, m.From, "awaits your next hand-back: "+m.Body, "handoff handback")
	default:
		g.need(Question, m.From, "asks: "+m.Body, "handoff reply "+m.ID+" '…'")
	}
}
