package delivery

import (
	"context"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// Close marks a message done without an answer, which wakes nobody. Its recipient may, and so may the person.
func (d *Request) Close(_ context.Context, id string) (m *mail.Message, err error) {
	err = d.DB.Write(func(tx store.Q) error {
		if m, err = d.own(tx, id, "close"); m == nil || err != nil && !d.IsPerson() {
			return err
		}
		if m.State == mail.Done {
			return nil
		}
		if mail.Host(m.To) != "" {
			return mail.SettleRemote(tx, m, mail.Done, 0, "")
		}
		return mail.Move(tx, mail.Done, m)
	})
	if err != nil {
		return nil, err
	}
	return m, d.describe(m)
}

// Retry queues a message again: a dead one, or one that a rewind took out of the conversation.
func (d *Request) Retry(_ context.Context, id string) (m *mail.Message, err error) {
	err = d.DB.Write(func(tx store.Q) error {
		if m, err = find(tx, id); err != nil || m.State == mail.Queued {
			return err
		}
		if !d.IsPerson() && !d.is(mail.Box{Scope: m.Scope, Name: m.To}) && !d.is(splitAddress(m.From, m.Scope)) {
			return fault.Refuse("message %s is neither from you nor to you", m.ID).WithHint("ask %s or the user to retry it", m.From)
		}
		if mail.Host(m.To) != "" {
			return retryAbroad(tx, m)
		}
		if a, err := team.Get(tx, m.Scope, m.To); err != nil || a != nil && m.State == mail.Sent && a.Handover.Mark == m.Mark {
			return err // on its way, and repeated by itself if it stays unproved
		}
		m.Failures, m.Told = 0, ""
		return mail.Move(tx, mail.Queued, m)
	})
	if err != nil {
		return nil, err
	}
	return m, d.describe(m)
}
