package delivery

import (
	"context"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// Show returns a message, whole.
func (d *Request) Show(_ context.Context, id string) (*mail.Message, error) {
	m, err := find(d.DB, id)
	if err != nil {
		return nil, err
	}
	return m, d.describe(m)
}

// LogOptions asks for the last Limit messages or, with Follow, waits for those that change after Rev.
type LogOptions struct {
	Limit  int
	Follow bool
	Rev    int64
}

// LogResult is messages, and the change from which to follow on.
type LogResult struct {
	Scope    string
	Messages []*mail.Message
	Rev      int64
}

// Log lists the scope's mail, or with no scope all mail.
func (d *Request) Log(ctx context.Context, l LogOptions) (out LogResult, err error) {
	out.Scope, out.Rev = d.Scope, l.Rev
	if l.Follow {
		_, err = d.await(ctx, time.Minute, func() (bool, error) {
			out.Messages, err = mail.ChangedSince(d.DB, d.Scope, l.Rev)
			return len(out.Messages) > 0, err
		})
	} else if out.Rev, err = mail.Rev(d.DB); err == nil {
		out.Messages, err = mail.Latest(d.DB, d.Scope, l.Limit)
	}
	if err != nil {
		return out, err
	}
	if n := len(out.Messages); l.Follow && n > 0 {
		out.Rev = out.Messages[n-1].Rev
	}
	return out, d.describe(out.Messages...)
}

// OpenThread returns a message's thread, whole. What it holds for the person is then read, if the caller is the person.
func (d *Request) OpenThread(m *mail.Message) ([]*mail.Message, error) {
	var thread []*mail.Message
	err := d.DB.Write(func(tx store.Q) (err error) {
		thread, err = mail.Thread(tx, m)
		for _, m := range thread {
			if err == nil && d.IsPerson() && team.Same(m.To, team.User) && m.State == mail.Queued {
				err = mail.Move(tx, mail.Read, m)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return thread, d.describe(thread...)
}
