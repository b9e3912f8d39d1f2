package delivery

import (
	"context"
	"fmt"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// Close marks a message done without an answer, which wakes nobody. Its recipient may, and so may the person.
func (r *Request) Close(_ context.Context, id string) (*mail.Message, error) {
	return r.changeMessage(id, func(tx store.Q, m *mail.Message) error {
		if err := r.checkRecipient(m, "close"); err != nil && !r.IsPerson() {
			return err
		}
		if m.State == mail.Done {
			return nil
		}
		return mail.Close(tx, m)
	})
}

// Retry queues a message again: a dead one, or one that a rewind took out of the conversation.
func (r *Request) Retry(_ context.Context, id string) (*mail.Message, error) {
	return r.changeMessage(id, r.retry)
}

func (r *Request) retry(tx store.Q, m *mail.Message) error {
	if m.State == mail.Queued {
		return nil
	}
	if !r.IsPerson() && !r.owns(recipientOf(m)) && !r.owns(senderOf(m)) {
		return fault.Refuse("message %s is neither from you nor to you", m.ID).WithHint("ask %s or the user to retry it", m.From)
	}
	if mail.Host(m.To) != "" {
		return retryRemote(tx, m)
	}
	a, err := team.Get(tx, m.Scope, m.To)
	if err != nil {
		return fmt.Errorf("look up agent %s: %w", m.To, err)
	}
	if a != nil && m.State == mail.Sent && a.Handover.Mark == m.Mark {
		return nil // It is on its way, and the courier repeats it if it stays unproved.
	}
	m.Failures, m.Told = 0, ""
	return mail.Move(tx, mail.Queued, m)
}

// changeMessage changes a message in one transaction, and returns it whole.
func (r *Request) changeMessage(id string, change func(tx store.Q, m *mail.Message) error) (*mail.Message, error) {
	var m *mail.Message
	err := r.DB.Write(func(tx store.Q) (err error) {
		if m, err = findMessage(tx, id); err != nil {
			return err
		}
		return change(tx, m)
	})
	if err != nil {
		return nil, err
	}
	return m, r.describe(m)
}
