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
	// maxHops keeps a count that another host gives from overflowing.
	maxHops = 1 << 30
	// haltTimeout is how long mail from a halted scope waits for the halt, which travels separately.
	haltTimeout = 2 * time.Second
)

// listen opens this host's queue. The server gives out one envelope at a time and repeats it until it is acknowledged,
// which keeps the order.
func (c *conn) listen(ctx context.Context) (jetstream.MessagesContext, error) {
	consumer, err := c.consumer(ctx)
	if err != nil {
		return nil, err
	}
	// Only one message is asked for, since a connection that has died unnoticed delays all that were asked for on it.
	return consumer.Messages(jetstream.PullMaxMessages(1), jetstream.PullExpiry(30*time.Second), jetstream.PullHeartbeat(serverTimeout))
}

func (c *conn) consumer(ctx context.Context) (jetstream.Consumer, error) {
	consumer, err := c.stream.Consumer(ctx, c.host)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		return c.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: c.host, FilterSubject: subject(c.host, "*"),
			AckPolicy: jetstream.AckExplicitPolicy, AckWait: serverTimeout, MaxAckPending: 1})
	}
	return consumer, err
}

// receiveAll acknowledges each envelope once it is committed.
func (w *worker) receiveAll(ctx context.Context, incoming jetstream.MessagesContext) error {
	for {
		msg, err := incoming.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		from, isOurs := strings.CutPrefix(msg.Subject(), subject(w.server.Host, ""))
		if isOurs && len(msg.Data()) > 0 { // An empty message is only Join's probe.
			if err := w.receive(ctx, from, msg.Data()); err != nil {
				return err
			}
		}
		if err := msg.Ack(); err != nil {
			return err
		}
	}
}

// receive stores an envelope in one transaction. It fails only if the store does: all that is wrong with the envelope is set aside.
func (w *worker) receive(ctx context.Context, host string, data []byte) error {
	e, ok := parseEnvelope(data)
	if !ok || !isHost(host) || host == w.server.Host {
		return w.DB.Write(func(tx store.Q) error { return setAside(tx, host, "it is no envelope of handoff's", data, w.Now()) })
	}
	w.awaitHalts(ctx, e.Halted)
	return w.DB.Write(func(tx store.Q) error {
		for _, raw := range e.Items {
			if err := w.receiveItem(tx, host, raw); err != nil {
				return err
			}
		}
		return nil
	})
}

func parseEnvelope(data []byte) (envelope, bool) {
	var e envelope
	if json.Unmarshal(data, &e) != nil {
		return envelope{}, false
	}
	return e, len(e.Items) > 0 && len(e.Items) <= 2*batchItems
}

// awaitHalts waits a moment for those of these scopes that are shared to be halted here too.
func (w *worker) awaitHalts(ctx context.Context, scopes []string) {
	if len(scopes) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, haltTimeout)
	defer cancel()
	shares, _ := team.Shares(w.DB) // If the store fails, the write that follows says so.
	for _, share := range shares {
		if !slices.ContainsFunc(scopes, func(scope string) bool { return team.Same(scope, share.Scope) }) {
			continue
		}
		for w.Home.Halted(share.Scope) == "" {
			if watch.Pause(ctx, 10*time.Millisecond) != nil {
				return
			}
		}
	}
}

// receiveItem stores a message or a receipt. If a message is refused, its sender, who still has it, is told why.
func (w *worker) receiveItem(tx store.Q, host string, raw json.RawMessage) error {
	var it item
	if json.Unmarshal(raw, &it) != nil || !mail.IsID(it.ID) {
		return setAside(tx, host, "it is neither a message nor a receipt", raw, w.Now())
	}
	var err error
	if it.isReceipt() {
		err = storeReceipt(tx, host, it)
	} else {
		err = w.storeMessage(tx, host, it)
	}
	refusal, isRefusal := errors.AsType[*fault.Error](err)
	if !isRefusal {
		return err
	}
	reason := plain.Line(refusal.Error(), maxReason)
	if !it.isReceipt() {
		if err := mail.QueueOutgoing(tx, host, mail.Outgoing{ID: it.ID, State: mail.Dead, Reason: reason}); err != nil {
			return err
		}
	}
	return setAside(tx, host, it.ID+": "+reason, it.Body, w.Now())
}

func storeReceipt(tx store.Q, host string, it item) error {
	if it.State != mail.Dead && !it.State.Reached(mail.Queued) {
		return fault.Refuse("its receipt has an unknown state")
	}
	return delivery.ApplyReceipt(tx, host, mail.Outgoing{N: it.Version, ID: it.ID, State: it.State, Reason: it.Reason})
}

// storeMessage queues a message once its body is whole. For one that has come before, it only repeats the receipt.
func (w *worker) storeMessage(tx store.Q, host string, it item) error {
	if it.Size > mail.MaxBody || it.Offset < 0 || it.Offset > it.Size || it.Offset+len(it.Body) > it.Size {
		return fault.Refuse("the message is larger than it says, or than the limit of 1 MiB")
	}
	repeated, err := delivery.AcknowledgeRepeat(tx, host, it.ID, it.Retried)
	if err != nil || repeated {
		return err
	}
	prunedState, err := mail.PrunedState(tx, it.ID)
	if err != nil {
		return err
	}
	if prunedState != "" {
		return mail.QueueOutgoing(tx, host, mail.Outgoing{ID: it.ID, State: prunedState})
	}
	body, whole, err := assemble(tx, host, it)
	if err != nil || !whole {
		return err
	}
	return w.Arrive(tx, arrivalOf(it, host, body, w.Now()))
}

// arrivalOf turns an item into mail, with its numbers held to sane bounds. The other host's clock may be ahead of ours.
func arrivalOf(it item, host string, body []byte, now time.Time) delivery.Arrival {
	notAfterNow := func(ms int64) time.Time { return time.UnixMilli(max(0, min(ms, now.UnixMilli()))) }
	if !mail.IsID(it.Thread) {
		it.Thread = ""
	}
	return delivery.Arrival{
		Host:     host,
		From:     mail.Box{Scope: it.FromScope, Name: it.From},
		Progress: notAfterNow(it.Progress),
		Message: mail.Message{
			ID: it.ID, Scope: it.Scope, To: it.To,
			Type: it.Type, Label: it.Label, Ref: it.Ref, ReplyTo: it.ReplyTo, Thread: it.Thread, Cause: it.Cause,
			Seq: it.Seq, Hops: max(1, min(it.Hops, maxHops)), Created: mail.Time{Time: notAfterNow(it.Created)},
			Body: string(body), Silent: it.Silent, Forced: it.Forced,
		},
	}
}
