package relay

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// maxAgents is how many agents one host may announce.
const maxAgents = 1000

// presence is what one connection knows of who is online.
type presence struct {
	host      string
	machine   string // This tells our home from another that uses the same host name.
	nameTaken bool   // Another machine is online under this host's name.
	ownEntry  []byte
	heard     map[string]lastEntry
	unsaved   map[string][]team.RemoteAgent // These hosts have changed. The list is nil for one that has gone.
}

// lastEntry is the last that was heard of a host.
type lastEntry struct {
	at  time.Time // The time is by our own clock, since the server does not announce an entry's expiry.
	sum [sha256.Size]byte
}

func newPresence(h home.Home, host string, now time.Time) presence {
	hostname, _ := os.Hostname() // The home's path alone still tells most machines apart.
	sum := sha256.Sum256([]byte(hostname + "\x00" + h.Dir))
	return presence{
		host:    host,
		machine: hex.EncodeToString(sum[:8]),
		heard:   map[string]lastEntry{host: {at: now}},
		unsaved: map[string][]team.RemoteAgent{},
	}
}

// hear takes in a host's entry. Most entries only renew the one before, and are not even parsed.
func (p *presence) hear(host string, value []byte, now time.Time) {
	if !isHost(host) {
		return
	}
	before, sum := p.heard[host].sum, sha256.Sum256(value)
	p.heard[host] = lastEntry{at: now, sum: sum}
	if sum == before {
		return
	}
	var entry hostEntry
	online := json.Unmarshal(value, &entry) == nil // A deletion has no value.
	switch {
	case host == p.host:
		p.nameTaken = online && entry.Machine != p.machine
	case online:
		p.unsaved[host] = sanitizeAgents(entry.Agents, now)
	default:
		p.unsaved[host] = nil
	}
}

// expire forgets the hosts that have been silent for too long. It fails if even our own renewals no longer come back.
func (p *presence) expire(expiry time.Duration, now time.Time) error {
	for host, last := range p.heard {
		if now.Sub(last.at) <= expiry {
			continue
		}
		if host == p.host {
			return errors.New("the server no longer tells of changes")
		}
		delete(p.heard, host)
		p.unsaved[host] = nil
	}
	return nil
}

// sanitizeAgents makes another host's account of its agents safe to show, and drops those that make no sense.
func sanitizeAgents(agents []team.RemoteAgent, now time.Time) []team.RemoteAgent {
	kept := []team.RemoteAgent{}
	states := []team.State{team.Starting, team.Idle, team.Busy, team.Blocked, team.Limited, team.Gone}
	for _, a := range agents[:min(len(agents), maxAgents)] {
		if team.CheckName("scope", a.Scope) != nil || team.CheckAgentName(a.Name) != nil || !slices.Contains(states, a.State) {
			continue
		}
		if team.CheckName("client", a.Client) != nil {
			a.Client = ""
		}
		a.Lane = plain.Line(a.Lane, 64)
		a.Issue = plain.Line(a.Issue, 20)
		a.Held = plain.Line(a.Held, 300)
		a.Since = time.Unix(max(0, min(a.Since.Unix(), now.Unix())), 0)
		kept = append(kept, a)
	}
	return kept
}

func (b *buckets) noteHost(entry jetstream.KeyValueEntry) {
	b.hear(entry.Key(), entry.Value(), time.Now())
}

func (b *buckets) checkNameIsOurs() error {
	if !b.nameTaken {
		return nil
	}
	return fault.Refuse("another machine is online as host %s, and two would take each other's mail", b.host).
		WithHint("give this one its own credentials; or run `handoff relay leave` on the other, or wait %s after it has stopped", b.conn.expiry)
}

// announce writes this host's agents to the server if they have changed.
func (b *buckets) announce(ctx context.Context) error {
	shares, err := team.Shares(b.DB)
	if err != nil {
		return err
	}
	agents, err := b.Presence(shares)
	if err != nil {
		return err
	}
	data, err := json.Marshal(hostEntry{Machine: b.machine, Agents: agents[:min(len(agents), maxAgents)]})
	if err != nil {
		return err
	}
	if bytes.Equal(data, b.ownEntry) {
		return nil
	}
	b.ownEntry = data
	_, err = b.conn.agents.Put(ctx, b.host, data)
	return err
}

// renew keeps this host's entry and its link from expiring, and forgets the hosts that have expired.
func (b *buckets) renew(ctx context.Context, now time.Time) error {
	if err := b.expire(b.conn.expiry, now); err != nil {
		return err
	}
	if _, err := b.conn.agents.Put(ctx, b.host, b.ownEntry); err != nil {
		return err
	}
	link, err := team.GetLink(b.DB)
	if err != nil {
		return err
	}
	if !link.Up || len(b.unsaved) > 0 {
		return b.DB.Write(b.saveHosts)
	}
	// A longer lease is no news to the courier's other jobs. This one looks again, since an agent can die unannounced.
	b.wakeSender.send()
	b.wakeBuckets.send()
	return b.DB.WriteQuietly(b.saveHosts)
}

// saveHosts stores the hosts that have changed, and that the link is up.
func (b *buckets) saveHosts(tx store.Q) error {
	link, err := team.GetLink(tx)
	if err != nil {
		return err
	}
	if link.Stream != b.conn.identity() {
		return errRejoined
	}
	for host, agents := range b.unsaved {
		if err := team.SetHost(tx, host, agents); err != nil {
			return err
		}
	}
	clear(b.unsaved)
	return team.LinkUp(tx, link.Stream, b.conn.expiry)
}
