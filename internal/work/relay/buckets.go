package relay

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Changes of agents are gathered for at least minBatchTime. Every host reads what each one writes, so each waits
// batchTimePerHost longer for every host that is online.
const (
	minBatchTime     = 250 * time.Millisecond
	batchTimePerHost = 100 * time.Millisecond
)

// buckets keeps the server's two buckets and the store alike: who is online, and which scopes are halted.
type buckets struct {
	*worker
	presence
	conn  *conn
	halts map[haltKey]halt

	agentUpdates, haltUpdates <-chan jetstream.KeyValueEntry
}

// readBuckets takes in both buckets as they stand. It refuses while another machine is online under this host's name.
func (w *worker) readBuckets(ctx context.Context, c *conn) (*buckets, error) {
	b := &buckets{worker: w, conn: c, presence: newPresence(w.Home, c.host, time.Now()), halts: map[haltKey]halt{}}
	var err error
	if b.agentUpdates, err = watchBucket(ctx, c.agents, b.noteHost); err != nil {
		return nil, err
	}
	if b.haltUpdates, err = watchBucket(ctx, c.halts, b.noteHalt); err != nil {
		return nil, err
	}
	return b, b.checkNameIsOurs()
}

// watchBucket gives note each entry that a bucket holds, and returns those to come.
func watchBucket(ctx context.Context, kv jetstream.KeyValue, note func(jetstream.KeyValueEntry)) (<-chan jetstream.KeyValueEntry, error) {
	// The watch lives as long as its context, so only its start is bounded.
	ctx, cancel := context.WithCancelCause(ctx)
	deadline := time.AfterFunc(2*serverTimeout, func() { cancel(nats.ErrTimeout) })
	defer deadline.Stop()
	watcher, err := kv.WatchAll(ctx)
	if err != nil {
		return nil, causeOr(ctx, err)
	}
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case entry, open := <-watcher.Updates():
			if !open {
				return nil, causeOr(ctx, nats.ErrConnectionClosed)
			}
			if entry == nil { // This marks the end of what the bucket holds.
				return watcher.Updates(), nil
			}
			note(entry)
		}
	}
}

// run follows the changes on both sides until something fails. Halts are passed on at once, and changes of agents in batches.
func (b *buckets) run(ctx context.Context) error {
	renewal := time.NewTicker(b.conn.expiry / 3)
	defer renewal.Stop()
	var batchDue <-chan time.Time
	var earliestBatch time.Time
	scheduleBatch := func() {
		if batchDue == nil {
			batchDue = time.After(max(minBatchTime, time.Until(earliestBatch)))
		}
	}
	for {
		var err error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case entry := <-b.agentUpdates:
			if entry == nil {
				return nats.ErrConnectionClosed
			}
			b.noteHost(entry)
			if len(b.unsaved) > 0 {
				scheduleBatch()
			}
			err = b.checkNameIsOurs()
		case entry := <-b.haltUpdates:
			if entry == nil {
				return nats.ErrConnectionClosed
			}
			b.noteHalt(entry)
			err = b.syncHalts(ctx)
		case <-b.wakeBuckets:
			err = b.syncHalts(ctx)
			scheduleBatch()
		case <-batchDue:
			batchDue = nil
			err = b.syncAgents(ctx)
			earliestBatch = time.Now().Add(min(time.Duration(len(b.heard))*batchTimePerHost, b.conn.expiry/3))
		case <-renewal.C:
			err = b.renew(ctx, time.Now())
		}
		if err != nil {
			return err
		}
	}
}

// syncAgents tells the server of this host's agents, and the store of the other hosts'.
func (b *buckets) syncAgents(ctx context.Context) error {
	if err := b.announce(ctx); err != nil {
		return err
	}
	if len(b.unsaved) == 0 {
		return nil
	}
	return b.DB.Write(b.saveHosts)
}
