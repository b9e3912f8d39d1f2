package delivery

import (
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// QueueNotice queues a notice from handoff itself, unless the box is too full to take it. about is the message that it concerns, if any.
func QueueNotice(tx store.Q, to mail.Box, about *mail.Message, text string) error {
	if team.Same(to.Name, team.File) {
		to.Name = team.User
	}
	count, err := to.Count(tx)
	if err != nil || team.Same(RemoteBox(to.Name, "").Name, team.System) || count.Unread() >= mail.MaxUnread {
		return err
	}
	m := &mail.Message{Scope: to.Scope, To: to.Name, From: team.System, Type: mail.TypeNotice, Body: text, Hops: 1}
	if about != nil {
		m.ReplyTo, m.Thread, m.Ref, m.Cause, m.Hops = about.ID, about.Thread, about.Ref, about.ID, about.Hops+1
	}
	_, err = mail.Add(tx, m)
	return err
}
