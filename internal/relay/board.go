package relay

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"handoff/internal/plain"
	"handoff/internal/store"
	"handoff/internal/team"
)

const (
	// settle gathers changes of agents into one write.
	settle    = 250 * time.Millisecond
	maxAgents = 1000 // of one host
)

// board keeps the two buckets and the store alike: who is online, and which scopes are halted.
type board struct {
	*keeper
	conn   *conn
	stream string

	agentNews, haltNews <-chan jetstream.KeyValueEntry

	hosts   map[string][]team.Remote
	heard   map[string]time.Time // by our own clock, since an entry's expiry is not announced
	changed bool                 // hosts is newer than the store
	told    []byte               // our own entry
	halts   map[haltKey]halt
}

// open reads both buckets as they stand, and says that this host is online.
func (b *board) open(ctx context.Context) (err error) {
	b.hosts, b.heard, b.halts = map[string][]team.Remote{}, map[string]time.Time{b.conn.host: time.Now()}, map[haltKey]halt{}
	if b.agentNews, err = watch(ctx, b.conn.agents, b.noteHost); err != nil {
		return err
	}
	if b.haltNews, err = watch(ctx, b.conn.halts, b.noteHalt); err != nil {
		return err
	}
	return cmp.Or(b.syncHalts(ctx), b.announce(ctx))
}

// watch gives note each entry that a bucket holds, and returns those to come.
func watch(ctx context.Context, kv jetstream.KeyValue, note func(jetstream.KeyValueEntry)) (<-chan jetstream.KeyValueEntry, error) {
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
			news = b.changed
		case entry := <-b.haltNews:
			if entry == nil {
				return nats.ErrConnectionClosed
			}
			b.noteHalt(entry)
			err = b.syncHalts(ctx)
		case <-b.board:
			news, err = true, b.syncHalts(ctx)
		case <-settled:
			if settled, err = nil, b.announce(ctx); err == nil && b.changed {
				err = b.DB.Write(b.store)
			}
		case <-beat.C:
			err = b.renew(ctx)
		}
		if news && settled == nil {
			settled = time.After(settle)
		}
	}
	return err
}

// renew keeps this host's entry and its link from expiring, and forgets the hosts that have.
func (b *board) renew(ctx context.Context) error {
	if time.Since(b.heard[b.conn.host]) > b.conn.expiry {
		return errors.New("the server no longer tells of changes")
	}
	for host := range b.hosts {
		if time.Since(b.heard[host]) > b.conn.expiry {
			delete(b.hosts, host)
		}
	}
	b.told = nil
	if err := b.announce(ctx); err != nil {
		return err
	}
	return b.DB.Write(b.store)
}

func (b *board) store(tx store.Q) error {
	b.changed = false
	return cmp.Or(team.SetHosts(tx, b.hosts), team.LinkUp(tx, b.stream, b.conn.expiry))
}

// announce writes this host's agents if they have changed.
func (b *board) announce(ctx context.Context) error {
	shares, err := team.Shares(b.DB)
	if err != nil {
		return err
	}
	agents, err := b.Presence(shares)
	if err != nil {
		return err
	}
	data, err := json.Marshal(agents[:min(len(agents), maxAgents)])
	if err == nil && !bytes.Equal(data, b.told) {
		_, err = b.conn.agents.Put(ctx, b.conn.host, data)
		b.told = data
	}
	return err
}

func (b *board) noteHost(entry jetstream.KeyValueEntry) {
	host := entry.Key()
	if !isHost(host) {
		return
	}
	if b.heard[host] = time.Now(); host == b.conn.host {
		return
	}
	var agents []team.Remote
	before, was := b.hosts[host]
	if entry.Operation() != jetstream.KeyValuePut || json.Unmarshal(entry.Value(), &agents) != nil {
		delete(b.hosts, host)
	} else {
		b.hosts[host] = inert(agents)
	}
	now, is := b.hosts[host]
	b.changed = b.changed || was != is || !slices.Equal(before, now)
}

// inert makes another host's account of its agents fit to be shown.
func inert(agents []team.Remote) []team.Remote {
	kept := []team.Remote{}
	states := []team.State{team.Starting, team.Idle, team.Busy, team.Blocked, team.Limited, team.Gone}
	for _, a := range agents[:min(len(agents), maxAgents)] {
		if team.CheckName("scope", a.Scope) != nil || team.CheckAgentName(a.Name) != nil || !slices.Contains(states, a.State) {
			continue
		}
		if team.CheckName("client", a.Client) != nil {
			a.Client = ""
		}
		a.Lane, a.Issue, a.Held, a.Since = plain.Line(a.Lane, 64), plain.Line(a.Issue, 20), plain.Line(a.Held, 300), time.Unix(max(0, min(a.Since.Unix(), time.Now().Unix())), 0)
		kept = append(kept, a)
	}
	return kept
}
