package delivery

import (
	"context"
	"fmt"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// Show returns a message, whole.
func (r *Request) Show(_ context.Context, id string) (*mail.Message, error) {
	m, err := findMessage(r.DB, id)
	if err != nil {
		return nil, err
	}
	return m, r.describe(m)
}

// FindMail returns the last messages that a filter picks, whole and oldest first. A negative limit is none.
func (r *Request) FindMail(filter mail.Filter, limit int) ([]*mail.Message, error) {
	messages, err := mail.Find(r.DB, filter, limit)
	if err != nil {
		return nil, fmt.Errorf("list the mail: %w", err)
	}
	return messages, r.describe(messages...)
}

// OpenThread returns a message's thread, whole. If the caller is the person, their mail in it then counts as read.
func (r *Request) OpenThread(m *mail.Message) ([]*mail.Message, error) {
	var thread []*mail.Message
	err := r.DB.Write(func(tx store.Q) (err error) {
		if thread, err = mail.Thread(tx, m); err != nil || !r.IsPerson() {
			return err
		}
		var unread []*mail.Message
		for _, m := range thread {
			if team.Same(m.To, team.User) && m.State == mail.Queued {
				unread = append(unread, m)
			}
		}
		return mail.Move(tx, mail.Read, unread...)
	})
	if err != nil {
		return nil, err
	}
	return thread, r.describe(thread...)
}
