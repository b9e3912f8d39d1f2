package panemail

import (
	"cmp"
	"context"
	"slices"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// nudgeTime is how long send waits to be able to say that an idle agent has its mail.
const nudgeTime = 5 * time.Second

// SendResult is a queued message.
type SendResult struct {
	Target string
	Held   string // why its recipient was not woken, or ""
}

// Send queues a message for a target.
func Send(ctx context.Context, d *delivery.Request, draft delivery.Draft) (sent SendResult, err error) {
	b, err := look(ctx, d)
	if err != nil {
		return sent, err
	}
	to, err := b.find(draft.To)
	switch {
	case err != nil:
		return sent, err
	case to.Pane == nil && address().MatchString(to.Target) && !draft.ForceTarget:
		return sent, b.refuse("there is no pane %s", to.Target)
	case to.Box.Name == "":
		err = d.DB.Write(func(tx store.Q) (err error) {
			to.Box, err = keep(tx, to.Target, d.Scope)
			return err
		})
		if err != nil {
			return sent, err
		}
	}
	if own, err := b.at(b.own); err == nil && own.Pane != nil {
		draft.Label = cmp.Or(draft.Label, own.Target)
	}
	draft.To, draft.ForceTarget = to.Box.Scope+"/"+to.Box.Name, true
	// To pane-msg, silent only ever meant that the sender does not nudge: its watcher did, for mail of any type.
	unhurried := draft.Silent
	draft.Silent, draft.Wakes = false, true
	m, err := d.Send(ctx, draft)
	if err != nil {
		return sent, err
	}
	sent = SendResult{Target: to.Target, Held: m.Held}
	switch {
	case to.Agent == nil && to.Box.Name != team.User:
		sent.Held = "no agent is there; `pane-msg read` or `handoff claim NAME` there gets it"
	case to.Agent != nil && m.Held == "" && !unhurried:
		// The message is safe, so a failure to say more about it must not look like a failure to send.
		waited, err := d.Wait(ctx, delivery.WaitOptions{ID: m.ID, State: mail.Sent, Timeout: nudgeTime})
		if sent.Held = "the courier rings it next"; err == nil && waited.Message.State != mail.Queued {
			sent.Held = ""
		} else if err == nil {
			sent.Held = cmp.Or(waited.Message.Held, sent.Held)
		}
	}
	return sent, nil
}

// ReadResult is a target's unread mail.
type ReadResult struct {
	delivery.FetchResult
	Total int
}

// Read fetches a target's unread mail.
func Read(ctx context.Context, d *delivery.Request, f delivery.FetchOptions) (got ReadResult, err error) {
	b, err := look(ctx, d)
	if err != nil {
		return got, err
	}
	s, err := b.find(f.Name)
	if err != nil || s.Box.Name == "" {
		return got, err
	}
	box, err := b.mailbox(s)
	if got.Total = box.Total; err != nil || box.Unread == 0 {
		return got, err
	}
	// Mail that was kept for a pane belongs to whatever runs there.
	if s.Agent == nil && s.Pane != nil && s.Pane.ID == b.own {
		d = &delivery.Request{Service: d.Service, Caller: delivery.Caller{Kind: delivery.KindPerson, Dir: d.Dir, Env: d.Env}}
	}
	got.FetchResult, err = d.Inbox(ctx, delivery.FetchOptions{Name: s.Box.Scope + "/" + s.Box.Name, Peek: f.Peek})
	return got, err
}

// Mailbox is a target's mail in numbers.
type Mailbox struct {
	Target, Key           string
	Queued, Unread, Total int
	Oldest                time.Time
}

func (b *board) mailbox(s spot) (Mailbox, error) {
	count, err := s.Box.Count(b.DB)
	box := Mailbox{Target: s.Target, Key: key(s.Target), Queued: count.Queued, Unread: count.Unread(), Oldest: count.Oldest}
	if err == nil {
		box.Total, err = s.Box.Total(b.DB)
	}
	return box, err
}

// Count counts a target's mail.
func Count(ctx context.Context, d *delivery.Request, target string) (Mailbox, error) {
	b, err := look(ctx, d)
	if err != nil {
		return Mailbox{}, err
	}
	s, err := b.find(target)
	if err != nil {
		return Mailbox{}, err
	}
	return b.mailbox(s)
}

// List returns every target that has had mail. With wake, silent mail is rung for too.
func List(ctx context.Context, d *delivery.Request, wake bool) (boxes []Mailbox, err error) {
	b, err := look(ctx, d)
	if err != nil {
		return nil, err
	}
	targets, err := store.All(d.DB, store.Column[string], "SELECT target FROM pane_boxes")
	if err != nil {
		return nil, err
	}
	for _, p := range b.panes {
		targets = append(targets, p.Address)
	}
	slices.Sort(targets)
	for _, target := range slices.Compact(targets) {
		s, err := b.at(target)
		if err != nil {
			return nil, err
		}
		box, err := b.mailbox(s)
		if err == nil && wake && box.Queued > 0 {
			err = d.DB.Write(s.Box.Unsilence)
		}
		if err != nil {
			return nil, err
		}
		if box.Total > 0 {
			boxes = append(boxes, box)
		}
	}
	return boxes, nil
}
