package relay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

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
func (k *keeper) sendAll(ctx context.Context, c *conn) error {
	for {
		hosts, err := mail.Destinations(k.DB)
		for i := 0; i < len(hosts) && err == nil; i++ {
			err = k.send(ctx, c, hosts[i])
		}
		if err != nil {
			return err
		}
		if len(hosts) == 0 {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-k.outbox:
			}
		}
	}
}

// send publishes the head of a host's queue. One envelope is under way at a time, and each try starts at
// the oldest entry that the server has not confirmed, so one that lands late can only repeat what is there.
func (k *keeper) send(ctx context.Context, c *conn, host string) error {
	queue, err := mail.Outbox(k.DB, host, batchItems)
	if err != nil || len(queue) == 0 {
		return err
	}
	room := min(batchBytes, int(c.nc.MaxPayload())*7/8)
	var items []json.RawMessage
	var halted []string
	size, taken := 0, 0
	for ; taken < len(queue) && size < room; taken++ {
		parts, scope, err := k.pack(queue[taken], room/2)
		if err != nil {
			return err
		}
		if scope != "" && !slices.Contains(halted, scope) && k.ownHalt(scope) != "" {
			halted = append(halted, scope)
		}
		for _, part := range parts {
			items, size = append(items, part), size+len(part)
		}
	}
	for len(items) > 0 && err == nil {
		n := 1
		for size = len(items[0]); n < len(items) && size+len(items[n]) < room; n++ {
			size += len(items[n]) + 1
		}
		var data []byte
		if data, err = json.Marshal(envelope{Items: items[:n], Halted: halted}); err == nil {
			err = c.publish(ctx, subject(host, c.host), data)
		}
		items = items[n:]
	}
	denied := errors.Is(err, errDenied)
	if err != nil && !denied {
		return err
	}
	return k.DB.Write(func(tx store.Q) error {
		for _, o := range queue[:taken] {
			if !denied || o.State != "" {
				continue
			}
			m, err := mail.Get(tx, o.ID)
			if m != nil {
				err = delivery.Bounce(tx, m, 0, "the relay server does not let host "+c.host+" write to "+host)
			}
			if err != nil {
				return err
			}
		}
		return mail.MarkPublished(tx, host, queue[taken-1].N)
	})
}

// pack turns an entry of the outbox into items, none with more than partBytes of a body. For mail it also returns the sender's scope.
func (k *keeper) pack(o mail.Outgoing, partBytes int) (parts []json.RawMessage, scope string, err error) {
	if o.State != "" {
		receipt, err := json.Marshal(item{ID: o.ID, State: o.State, Version: o.N, Reason: o.Reason})
		return []json.RawMessage{receipt}, "", err
	}
	m, err := mail.Get(k.DB, o.ID)
	if err != nil || m == nil {
		return nil, "", err
	}
	journey, journeyErr := mail.RemoteStatusOf(k.DB, m.ID)
	from, scopeErr := team.GetScope(k.DB, m.Scope)
	if err := cmp.Or(journeyErr, scopeErr, mail.LoadBodies(k.DB, m)); err != nil {
		return nil, "", err
	}
	to := delivery.RemoteBox(m.To, m.Scope)
	it := item{ID: m.ID, FromScope: m.Scope, From: m.From, Scope: to.Scope, To: to.Name, Type: m.Type, Label: m.Label, Ref: m.Ref,
		ReplyTo: m.ReplyTo, Thread: m.Thread, Cause: m.Cause, Seq: m.Seq, Hops: m.Hops, Created: m.Created.UnixMilli(),
		Progress: from.Progress.UnixMilli(), Silent: m.Silent, Forced: journey.Forced, Retried: journey.Retried, Size: len(m.Body)}
	for it.Body = range slices.Chunk([]byte(m.Body), partBytes) {
		part, err := json.Marshal(it)
		if err != nil {
			return nil, "", err
		}
		parts, it.Offset = append(parts, part), it.Offset+len(it.Body)
	}
	return parts, m.Scope, nil
}

// ownHalt returns why a scope was halted on this host, or "" if it was not, or only follows another host.
func (k *keeper) ownHalt(scope string) string {
	if reason := k.Home.Halted(scope); !strings.HasPrefix(reason, adoptedMark) {
		return reason
	}
	return ""
}
