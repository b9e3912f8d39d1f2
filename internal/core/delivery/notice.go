package delivery

import (
	"fmt"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// QueueNotice queues a notice from handoff itself, unless the box is too full to take it.
// about is the message that it concerns, if any. A notice for the sender of a dropped file goes to the person.
func QueueNotice(tx store.Q, to mail.Box, about *mail.Message, text string) error {
	if isHandoff(to.Name) {
		return nil
	}
	if team.Same(to.Name, team.File) {
		to.Name = team.User
	}
	count, err := to.Count(tx)
	if err != nil {
		return fmt.Errorf("count the mail of %s: %w", to.Name, err)
	}
	if count.Unread() >= mail.MaxUnread {
		return nil
	}
	m := &mail.Message{Scope: to.Scope, To: to.Name, From: team.System, Type: mail.TypeNotice, Body: text, Hops: 1}
	if about != nil {
		m.ReplyTo, m.Thread, m.Ref = about.ID, about.Thread, about.Ref
		m.Cause, m.Hops = about.ID, about.Hops+1
	}
	_, err = mail.Add(tx, m)
	return err
}
