package relay

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// An envelope holds at most so many entries of the outbox, and so many bytes unless the server takes fewer.
const (
	batchItems = 200
	batchBytes = 128 << 10
)

// sendAll empties the outbox whenever it fills, giving each host a turn.
func (w *worker) sendAll(ctx context.Context, c *conn) error {
	for {
		hosts, err := mail.Destinations(w.DB)
		if err != nil {
			return err
		}
		for _, host := range hosts {
			if err := w.send(ctx, c, host); err != nil {
				return err
			}
		}
		if len(hosts) > 0 {
			continue
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-w.wakeSender:
		}
	}
}

// send publishes the head of a host's queue. One envelope is under way at a time, and each try starts at
// the oldest entry that the server has not confirmed, so one that lands late can only repeat what is there.
func (w *worker) send(ctx context.Context, c *conn, host string) error {
	queue, err := mail.Outbox(w.DB, host, batchItems)
	if err != nil || len(queue) == 0 {
		return err
	}
	room := min(batchBytes, int(c.nc.MaxPayload())*7/8)
	b, err := w.packBatch(queue, room)
	if err != nil {
		return err
	}
	err = b.publish(ctx, c, host, room)
	denied := errors.Is(err, errDenied)
	if err != nil && !denied {
		return err
	}
	return w.DB.Write(func(tx store.Q) error {
		if denied {
			if err := bounceAll(tx, b.entries, "the relay server does not let host "+c.host+" write to "+host); err != nil {
				return err
			}
		}
		return mail.MarkPublished(tx, host, b.entries[len(b.entries)-1].N)
	})
}

// batch is the first entries of a host's queue, ready to be published.
type batch struct {
	entries []mail.Outgoing
	items   []json.RawMessage
	halted  []string // These scopes of the senders are halted on this host.
}

// packBatch takes entries from a queue until their items fill room bytes.
func (w *worker) packBatch(queue []mail.Outgoing, room int) (batch, error) {
	var b batch
	size := 0
	for _, entry := range queue {
		items, scope, err := w.pack(entry, room/2)
		if err != nil {
			return batch{}, err
		}
		if scope != "" && !slices.Contains(b.halted, scope) && w.ownHalt(scope) != "" {
			b.halted = append(b.halted, scope)
		}
		b.entries = append(b.entries, entry)
		b.items = append(b.items, items...)
		for _, it := range items {
			size += len(it)
		}
		if size >= room {
			break
		}
	}
	return b, nil
}

func (b batch) publish(ctx context.Context, c *conn, host string, room int) error {
	for _, items := range splitItems(b.items, room) {
		data, err := json.Marshal(envelope{Items: items, Halted: b.halted})
		if err != nil {
			return err
		}
		if err := c.publish(ctx, subject(host, c.host), data); err != nil {
			return err
		}
	}
	return nil
}

// splitItems groups items, in order, into envelopes of up to room bytes. Every envelope gets at least one.
func splitItems(items []json.RawMessage, room int) [][]json.RawMessage {
	var envelopes [][]json.RawMessage
	for len(items) > 0 {
		n, size := 1, len(items[0])
		for n < len(items) && size+len(items[n]) < room {
			size += len(",") + len(items[n])
			n++
		}
		envelopes = append(envelopes, items[:n])
		items = items[n:]
	}
	return envelopes
}

// bounceAll gives the messages among these entries back to their senders. Receipts are only dropped.
func bounceAll(tx store.Q, entries []mail.Outgoing, reason string) error {
	for _, entry := range entries {
		if entry.State != "" {
			continue
		}
		m, err := mail.Get(tx, entry.ID)
		if err != nil {
			return err
		}
		if m == nil {
			continue
		}
		if err := delivery.Bounce(tx, m, 0, reason); err != nil {
			return err
		}
	}
	return nil
}

// pack turns an entry of the outbox into items, none with more than partBytes of a body. For mail it also returns the sender's scope.
func (w *worker) pack(entry mail.Outgoing, partBytes int) (items []json.RawMessage, scope string, err error) {
	if entry.State != "" {
		receipt, err := json.Marshal(item{ID: entry.ID, State: entry.State, Version: entry.N, Reason: entry.Reason})
		return []json.RawMessage{receipt}, "", err
	}
	m, err := mail.Get(w.DB, entry.ID)
	if err != nil || m == nil {
		return nil, "", err
	}
	if err := mail.LoadBodies(w.DB, m); err != nil {
		return nil, "", err
	}
	it, err := itemFor(w.DB, m)
	if err != nil {
		return nil, "", err
	}
	for part := range slices.Chunk([]byte(m.Body), partBytes) {
		it.Body = part
		data, err := json.Marshal(it)
		if err != nil {
			return nil, "", err
		}
		items = append(items, data)
		it.Offset += len(part)
	}
	return items, m.Scope, nil
}

// itemFor returns all that another host is told of a message, but for its body.
func itemFor(q store.Q, m *mail.Message) (item, error) {
	status, err := mail.RemoteStatusOf(q, m.ID)
	if err != nil {
		return item{}, err
	}
	scope, err := team.GetScope(q, m.Scope)
	if err != nil {
		return item{}, err
	}
	to := delivery.RemoteBox(m.To, m.Scope)
	return item{
		ID: m.ID, FromScope: m.Scope, From: m.From, Scope: to.Scope, To: to.Name,
		Type: m.Type, Label: m.Label, Ref: m.Ref, ReplyTo: m.ReplyTo, Thread: m.Thread, Cause: m.Cause,
		Seq: m.Seq, Hops: m.Hops, Created: m.Created.UnixMilli(), Progress: scope.Progress.UnixMilli(),
		Silent: m.Silent, Forced: status.Forced, Retried: status.Retried, Size: len(m.Body),
	}, nil
}
