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

// handOverTimeout is how long Send waits to be able to say that an idle agent has its mail.
const handOverTimeout = 5 * time.Second

// SendResult is a queued message.
type SendResult struct {
	Target string
	Held   string // This says why the recipient was not woken, or is "".
}

// Send queues a message for a target. It presses no key: the courier rings.
func Send(ctx context.Context, req *delivery.Request, draft delivery.Draft) (SendResult, error) {
	v, err := openView(ctx, req)
	if err != nil {
		return SendResult{}, err
	}
	to, err := v.recipient(draft)
	if err != nil {
		return SendResult{}, err
	}
	if own, err := v.at(v.ownPaneID); err == nil && own.pane != nil {
		draft.Label = cmp.Or(draft.Label, own.name)
	}
	draft.To, draft.ForceTarget = to.box.Scope+"/"+to.box.Name, true
	// To pane-msg, silent only ever meant that the sender does not wake the recipient. Its watcher did, for mail of any type.
	waits := !draft.Silent
	draft.Silent, draft.Wakes = false, true
	m, err := req.Send(ctx, draft)
	if err != nil {
		return SendResult{}, err
	}
	result := SendResult{Target: to.name, Held: m.Held}
	switch {
	case to.agent == nil && to.box.Name != team.User:
		result.Held = "no agent is there; `pane-msg read` or `handoff claim NAME` there gets it"
	case to.agent != nil && m.Held == "" && waits:
		result.Held = awaitHandOver(ctx, req, m.ID)
	}
	return result, nil
}

// recipient returns a draft's target with a box, which it makes for a pane that has no agent.
func (v *view) recipient(draft delivery.Draft) (target, error) {
	to, err := v.find(draft.To)
	if err != nil {
		return target{}, err
	}
	if to.pane == nil && isPaneAddress(to.name) && !draft.ForceTarget {
		return target{}, v.refuse("there is no pane %s", to.name)
	}
	if to.box.Name != "" {
		return to, nil
	}
	err = v.DB.Write(func(tx store.Q) (err error) {
		to.box, err = ensureKeptBox(tx, to.name, v.Scope)
		return err
	})
	return to, err
}

// awaitHandOver waits a moment for a message to be handed over, and returns why it was not, or "".
func awaitHandOver(ctx context.Context, req *delivery.Request, id string) string {
	const ringsNext = "the courier rings it next"
	waited, err := req.Wait(ctx, delivery.WaitOptions{ID: id, State: mail.Sent, Timeout: handOverTimeout})
	if err != nil {
		return ringsNext // The message is safe, so a failure to say more about it must not look like a failure to send.
	}
	if waited.Message.State != mail.Queued {
		return ""
	}
	return cmp.Or(waited.Message.Held, ringsNext)
}

// ReadResult is a target's unread mail.
type ReadResult struct {
	delivery.FetchResult
	Total int
}

// Read fetches a target's unread mail.
func Read(ctx context.Context, req *delivery.Request, options delivery.FetchOptions) (ReadResult, error) {
	v, err := openView(ctx, req)
	if err != nil {
		return ReadResult{}, err
	}
	t, err := v.find(options.Name)
	if err != nil || t.box.Name == "" {
		return ReadResult{}, err
	}
	mailbox, err := v.count(t)
	if err != nil {
		return ReadResult{}, err
	}
	result := ReadResult{Total: mailbox.Total}
	if mailbox.Unread == 0 {
		return result, nil
	}
	// Mail that was kept for a pane belongs to whatever runs there, which therefore reads it with the person's rights.
	if t.agent == nil && t.pane != nil && t.pane.ID == v.ownPaneID {
		req = &delivery.Request{Service: req.Service, Caller: delivery.Caller{Kind: delivery.KindPerson, Dir: req.Dir, Env: req.Env}}
	}
	result.FetchResult, err = req.Inbox(ctx, delivery.FetchOptions{Name: t.box.Scope + "/" + t.box.Name, Peek: options.Peek})
	return result, err
}

// Mailbox is a target's mail in numbers.
type Mailbox struct {
	Target, Key           string
	Queued, Unread, Total int
	Oldest                time.Time
}

func (v *view) count(t target) (Mailbox, error) {
	count, err := t.box.Count(v.DB)
	if err != nil {
		return Mailbox{}, err
	}
	total, err := t.box.Total(v.DB)
	if err != nil {
		return Mailbox{}, err
	}
	return Mailbox{Target: t.name, Key: fileKey(t.name), Queued: count.Queued, Unread: count.Unread(), Total: total, Oldest: count.Oldest}, nil
}

// Count counts a target's mail.
func Count(ctx context.Context, req *delivery.Request, name string) (Mailbox, error) {
	v, err := openView(ctx, req)
	if err != nil {
		return Mailbox{}, err
	}
	t, err := v.find(name)
	if err != nil {
		return Mailbox{}, err
	}
	return v.count(t)
}

// List returns every target that has had mail. With wake, silent mail is rung for too.
func List(ctx context.Context, req *delivery.Request, wake bool) ([]Mailbox, error) {
	v, err := openView(ctx, req)
	if err != nil {
		return nil, err
	}
	addresses, err := v.addresses()
	if err != nil {
		return nil, err
	}
	var mailboxes []Mailbox
	for _, address := range addresses {
		t, err := v.at(address)
		if err != nil {
			return nil, err
		}
		mailbox, err := v.count(t)
		if err != nil {
			return nil, err
		}
		if wake && mailbox.Queued > 0 {
			if err := req.DB.Write(t.box.Unsilence); err != nil {
				return nil, err
			}
		}
		if mailbox.Total > 0 {
			mailboxes = append(mailboxes, mailbox)
		}
	}
	return mailboxes, nil
}

// addresses lists, in order, the live panes and those for which mail was ever kept.
func (v *view) addresses() ([]string, error) {
	boxes, err := keptBoxes(v.DB)
	if err != nil {
		return nil, err
	}
	var addresses []string
	for _, kept := range boxes {
		addresses = append(addresses, kept.address)
	}
	for _, p := range v.panes {
		addresses = append(addresses, p.Address)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses), nil
}
