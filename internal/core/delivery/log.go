package delivery

import (
	"context"
	"fmt"
	"time"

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
func (r *Request) Log(ctx context.Context, options LogOptions) (LogResult, error) {
	if options.Follow {
		return r.followLog(ctx, options.Rev)
	}
	// The number is read first, so that a reader who follows on from it misses no change.
	rev, err := mail.Rev(r.DB)
	if err != nil {
		return LogResult{}, fmt.Errorf("find the latest change: %w", err)
	}
	messages, err := mail.Latest(r.DB, r.Scope, options.Limit)
	if err != nil {
		return LogResult{}, fmt.Errorf("list the latest mail: %w", err)
	}
	return LogResult{Scope: r.Scope, Messages: messages, Rev: rev}, r.describe(messages...)
}

// followLog waits for up to a minute for messages that change after rev.
func (r *Request) followLog(ctx context.Context, rev int64) (LogResult, error) {
	var changed []*mail.Message
	_, err := r.await(ctx, time.Minute, func() (done bool, err error) {
		changed, err = mail.ChangedSince(r.DB, r.Scope, rev)
		return len(changed) > 0, err
	})
	if err != nil {
		return LogResult{}, fmt.Errorf("list the mail that has changed: %w", err)
	}
	if len(changed) > 0 {
		rev = changed[len(changed)-1].Rev
	}
	return LogResult{Scope: r.Scope, Messages: changed, Rev: rev}, r.describe(changed...)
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
