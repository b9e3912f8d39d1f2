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

const maxAgents = 1000 // of one host

// presence is what one connection knows of who is online.
type presence struct {
	machine  string
	twin     bool   // another machine is online under this host's name
	told     []byte // our own entry
	heard    map[string]heard
	unstored map[string][]team.RemoteAgent // nil for a host that has gone
}

type heard struct {
	at  time.Time // by our own clock, since an entry's expiry is not announced
	sum [sha256.Size]byte
}

func newPresence(h home.Home, host string) presence {
	name, _ := os.Hostname()
	sum := sha256.Sum256([]byte(name + "\x00" + h.Dir))
	return presence{machine: hex.EncodeToString(sum[:8]), heard: map[string]heard{host: {at: time.Now()}}, unstored: map[string][]team.RemoteAgent{}}
}

func (b *board) alone() error {
	if !b.twin {
		return nil
	}
	return fault.Refuse("another machine is online as host %s, and two would take each other's mail", b.conn.host).
		WithHint("give this one its own credentials; or run `handoff relay leave` on the other, or wait %s after it has stopped", b.conn.expiry)
}

// noteHost takes in an entry. Most only renew the one before, and are not even read.
func (b *board) noteHost(entry jetstream.KeyValueEntry) {
	host, sum := entry.Key(), sha256.Sum256(entry.Value())
	if !isHost(host) {
		return
	}
	before := b.heard[host].sum
	if b.heard[host] = (heard{time.Now(), sum}); sum == before {
		return
	}
	var r roll
	online := json.Unmarshal(entry.Value(), &r) == nil // a deletion has no value
	switch {
	case host == b.conn.host:
		b.twin = online && r.Machine != b.machine
	case online:
		b.unstored[host] = inert(r.Agents)
	default:
		b.unstored[host] = nil
	}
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
	data, err := json.Marshal(roll{Machine: b.machine, Agents: agents[:min(len(agents), maxAgents)]})
	if err == nil && !bytes.Equal(data, b.told) {
		_, err = b.conn.agents.Put(ctx, b.conn.host, data)
		b.told = data
	}
	return err
}

// renew keeps this host's entry and its link from expiring, and forgets the hosts that have.
func (b *board) renew(ctx context.Context) error {
	for host, last := range b.heard {
		switch {
		case time.Since(last.at) <= b.conn.expiry:
		case host == b.conn.host:
			return errors.New("the server no longer tells of changes")
		default:
			delete(b.heard, host)
			b.unstored[host] = nil
		}
	}
	if _, err := b.conn.agents.Put(ctx, b.conn.host, b.told); err != nil {
		return err
	}
	return b.DB.Write(b.store)
}

// store records the hosts that have changed, and that the link is up.
func (b *board) store(tx store.Q) error {
	link, err := team.GetLink(tx)
	if err == nil && link.Stream != b.conn.identity() {
		return errRejoined
	}
	for host, agents := range b.unstored {
		if err == nil {
			err = team.SetHost(tx, host, agents)
		}
	}
	if clear(b.unstored); err != nil {
		return err
	}
	return team.LinkUp(tx, link.Stream, b.conn.expiry)
}

// inert makes another host's account of its agents fit to be shown.
func inert(agents []team.RemoteAgent) []team.RemoteAgent {
	kept := []team.RemoteAgent{}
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
