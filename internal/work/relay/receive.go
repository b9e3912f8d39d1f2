package relay

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
)

const (
	maxHops     = 1 << 30
	keptAside   = 200 // entries
	keptPartial = 4   // bodies for each host
	// haltPatience is how long mail from a halted scope waits for the halt, which travels apart.
	haltPatience = 2 * time.Second
)

// listen opens this host's queue. The server gives out one envelope at a time and repeats it until it is acknowledged, which keeps the order.
func (c *conn) listen(ctx context.Context) (jetstream.MessagesContext, error) {
	consumer, err := c.consumer(ctx)
	if err != nil {
		return nil, err
	}
	// A line that has died unnoticed swallows as many deliveries as were asked for on it.
	return consumer.Messages(jetstream.PullMaxMessages(1), jetstream.PullExpiry(30*time.Second), jetstream.PullHeartbeat(patience))
}

func (c *conn) consumer(ctx context.Context) (jetstream.Consumer, error) {
	consumer, err := c.stream.Consumer(ctx, c.host)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		return c.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: c.host, FilterSubject: subject(c.host, "*"),
			AckPolicy: jetstream.AckExplicitPolicy, AckWait: patience, MaxAckPending: 1})
	}
	return consumer, err
}

// receiveAll acknowledges each envelope once it is committed.
func (k *keeper) receiveAll(ctx context.Context, incoming jetstream.MessagesContext) error {
	for {
		msg, err := incoming.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		from, ours := strings.CutPrefix(msg.Subject(), subject(k.server.Host, ""))
		if ours && len(msg.Data()) > 0 { // an empty one is a probe of join's
			err = k.receive(ctx, from, msg.Data())
		}
		if err == nil {
			err = msg.Ack()
		}
		if err != nil {
			return err
		}
	}
}

// receive fails only if the store does. All that is wrong with the envelope is set aside.
func (k *keeper) receive(ctx context.Context, host string, data []byte) error {
	var e envelope
	if !isHost(host) || host == k.server.Host || json.Unmarshal(data, &e) != nil || len(e.Items) == 0 || len(e.Items) > 2*batchItems {
		return k.DB.Write(func(tx store.Q) error { return setAside(tx, host, "it is no envelope of handoff's", data) })
	}
	k.awaitHalts(ctx, e.Halted)
	return k.DB.Write(func(tx store.Q) error {
		for _, raw := range e.Items {
			var it item
			if json.Unmarshal(raw, &it) != nil || !mail.IsID(it.ID) {
				if err := setAside(tx, host, "it is neither a message nor a receipt", raw); err != nil {
					return err
				}
				continue
			}
			err := k.take(tx, host, it)
			if refusal, ok := errors.AsType[*fault.Error](err); ok {
				err = refuse(tx, host, it, plain.Line(refusal.Error(), 300))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (k *keeper) awaitHalts(ctx context.Context, scopes []string) {
	if len(scopes) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, haltPatience)
	defer cancel()
	shares, _ := team.Shares(k.DB)
	for _, s := range shares {
		due := slices.ContainsFunc(scopes, func(scope string) bool { return team.Same(scope, s.Scope) })
		for due && k.Home.Halted(s.Scope) == "" {
			due = watch.Pause(ctx, 10*time.Millisecond) == nil
		}
	}
}

func (k *keeper) take(tx store.Q, host string, it item) error {
	if it.State != "" {
		if it.State != mail.Dead && !it.State.Reached(mail.Queued) {
			return fault.Refuse("its receipt has an unknown state")
		}
		return delivery.ApplyReceipt(tx, host, mail.Outgoing{N: it.Version, ID: it.ID, State: it.State, Reason: it.Reason})
	}
	if it.Size > mail.MaxBody || it.Offset < 0 || it.Offset > it.Size || it.Offset+len(it.Body) > it.Size {
		return fault.Refuse("the message is larger than it says, or than the limit of 1 MiB")
	}
	if repeated, err := delivery.AcknowledgeRepeat(tx, host, it.ID, it.Retried); repeated || err != nil {
		return err
	}
	if state, err := mail.PrunedState(tx, it.ID); err != nil {
		return err
	} else if state != "" {
		return mail.QueueOutgoing(tx, host, mail.Outgoing{ID: it.ID, State: state})
	}
	body, whole, err := assemble(tx, host, it)
	if err != nil || !whole {
		return err
	}
	if !mail.IsID(it.Thread) {
		it.Thread = ""
	}
	// Another clock may be ahead of ours.
	past := func(ms int64) time.Time { return time.UnixMilli(max(0, min(ms, time.Now().UnixMilli()))) }
	return k.Arrive(tx, delivery.Arrival{Host: host, From: mail.Box{Scope: it.FromScope, Name: it.From}, Progress: past(it.Progress),
		Message: mail.Message{ID: it.ID, Scope: it.Scope, To: it.To, Type: it.Type, Label: it.Label, Ref: it.Ref, ReplyTo: it.ReplyTo, Thread: it.Thread, Cause: it.Cause,
			Seq: it.Seq, Hops: max(1, min(it.Hops, maxHops)), Created: mail.Time{Time: past(it.Created)}, Body: string(body), Silent: it.Silent, Forced: it.Forced}})
}

// assemble keeps the parts of a body until the last has come. A part may be repeated, and the next try may cut the body otherwise.
func assemble(tx store.Q, host string, it item) (body []byte, whole bool, err error) {
	if len(it.Body) == it.Size {
		return it.Body, true, nil
	}
	if body, err = store.First(tx, store.Column[[]byte], "SELECT body FROM parts WHERE host = ? AND id = ?", host, it.ID); err != nil {
		return nil, false, err
	}
	end := it.Offset + len(it.Body)
	switch {
	case it.Offset > len(body) && end == it.Size:
		return nil, false, fault.Refuse("a part of the message is missing")
	case it.Offset > len(body) || end <= len(body):
		return nil, false, nil
	}
	if body = append(body[:it.Offset], it.Body...); end == it.Size {
		_, err = tx.Exec("DELETE FROM parts WHERE host = ? AND id = ?", host, it.ID)
		return body, true, err
	}
	if _, err = tx.Exec("REPLACE INTO parts (host, id, body) VALUES (?, ?, ?)", host, it.ID, body); err == nil {
		_, err = tx.Exec("DELETE FROM parts WHERE n IN (SELECT n FROM parts WHERE host = ? ORDER BY n DESC LIMIT -1 OFFSET ?)", host, keptPartial)
	}
	return nil, false, err
}

// refuse tells the sender of a message why it was not taken. The sender still has it.
func refuse(tx store.Q, host string, it item, reason string) error {
	if it.State == "" {
		if err := mail.QueueOutgoing(tx, host, mail.Outgoing{ID: it.ID, State: mail.Dead, Reason: reason}); err != nil {
			return err
		}
	}
	return setAside(tx, host, it.ID+": "+reason, it.Body)
}

func setAside(tx store.Q, host, reason string, data []byte) error {
	start := strings.ToValidUTF8(string(data[:min(len(data), 1000)]), "?")
	_, err := tx.Exec("INSERT INTO set_aside (host, at, reason, start) VALUES (?, ?, ?, ?)", plain.Line(host, 70), time.Now().UnixMilli(), reason, start)
	if err == nil {
		_, err = tx.Exec("DELETE FROM set_aside WHERE n <= (SELECT max(n) FROM set_aside) - ?", keptAside)
	}
	return err
}
