package relay

import (
	"cmp"
	"context"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Changes of agents are gathered for at least settle. Every host reads what each one writes, so the more there are, the less often each does.
const (
	settle      = 250 * time.Millisecond
	restPerHost = 100 * time.Millisecond
)

// board keeps the two buckets and the store alike: who is online, and which scopes are halted.
type board struct {
	*keeper
	presence
	conn  *conn
	halts map[haltKey]halt

	agentNews, haltNews <-chan jetstream.KeyValueEntry
}

// read takes in both buckets as they stand. It refuses while another machine is online under this host's name.
func (k *keeper) read(ctx context.Context, c *conn) (b *board, err error) {
	b = &board{keeper: k, conn: c, presence: newPresence(k.Home, c.host), halts: map[haltKey]halt{}}
	if b.agentNews, err = watchBucket(ctx, c.agents, b.noteHost); err == nil {
		b.haltNews, err = watchBucket(ctx, c.halts, b.noteHalt)
	}
	return b, cmp.Or(err, b.alone())
}

// watchBucket gives note each entry that a bucket holds, and returns those to come.
func watchBucket(ctx context.Context, kv jetstream.KeyValue, note func(jetstream.KeyValueEntry)) (<-chan jetstream.KeyValueEntry, error) {
	// The watch lives as long as its context, so only its start is bounded.
	ctx, cancel := context.WithCancelCause(ctx)
	defer time.AfterFunc(2*patience, func() { cancel(nats.ErrTimeout) }).Stop()
	w, err := kv.WatchAll(ctx)
	for err == nil {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case entry, open := <-w.Updates():
			switch {
			case !open:
				err = nats.ErrConnectionClosed
			case entry == nil:
				return w.Updates(), nil
			default:
				note(entry)
			}
		}
	}
	return nil, cmp.Or(context.Cause(ctx), err)
}

func (b *board) run(ctx context.Context) (err error) {
	beat := time.NewTicker(b.conn.expiry / 3)
	defer beat.Stop()
	var settled <-chan time.Time
	var rested time.Time
	for err == nil {
		news := false
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case entry := <-b.agentNews:
			if entry == nil {
				return nats.ErrConnectionClosed
			}
			b.noteHost(entry)
			news, err = len(b.unstored) > 0, b.alone()
		case entry := <-b.haltNews:
			if entry == nil {
				return nats.ErrConnectionClosed
			}
			b.noteHalt(entry)
			err = b.syncHalts(ctx)
		case <-b.board:
			news, err = true, b.syncHalts(ctx)
		case <-settled:
			if settled, err = nil, b.announce(ctx); err == nil && len(b.unstored) > 0 {
				err = b.DB.Write(b.store)
			}
			rested = time.Now().Add(min(time.Duration(len(b.heard))*restPerHost, b.conn.expiry/3))
		case <-beat.C:
			err = b.renew(ctx)
		}
		if news && settled == nil {
			settled = time.After(max(settle, time.Until(rested)))
		}
	}
	return err
}
