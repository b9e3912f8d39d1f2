package relay

import (
	"cmp"
	"context"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
)

// adoptedMark starts the reason of a halt that follows another host's, so that it is not passed on as ours. No person would begin so.
const adoptedMark = "relayed from host "

type haltKey struct{ host, scope string }

type halt struct {
	reason string
	at     int64 // by the server's clock
}

func (b *board) noteHalt(entry jetstream.KeyValueEntry) {
	host, scope, _ := strings.Cut(entry.Key(), ".")
	key, reason := haltKey{host, scope}, plain.Line(string(entry.Value()), 300)
	if delete(b.halts, key); isHost(host) && reason != "" {
		b.halts[key] = halt{reason, entry.Created().UnixNano()}
	}
}

// syncHalts tells the server of this host's own halts, and follows those of the others.
func (b *board) syncHalts(ctx context.Context) error {
	shares, err := team.Shares(b.DB)
	own := map[string]string{}
	for key := range b.halts {
		if key.host == b.conn.host {
			own[key.scope] = ""
		}
	}
	for _, s := range shares {
		own[strings.ToLower(s.Scope)], err = plain.Line(b.ownHalt(s.Scope), 300), cmp.Or(err, b.follow(s))
	}
	for scope, reason := range own {
		if key := (haltKey{b.conn.host, scope}); err == nil && reason != b.halts[key].reason {
			_, err = b.conn.halts.PutString(ctx, key.host+"."+key.scope, reason)
			b.halts[key] = halt{reason: reason}
		}
	}
	return err
}

// follow halts a scope while another host has it halted, unless a person here has lifted that. A halt made here is never lifted from elsewhere.
func (b *board) follow(s team.Share) error {
	here := b.Home.Halted(s.Scope)
	if here != "" && !strings.HasPrefix(here, adoptedMark) {
		return nil
	}
	next := team.Share{Scope: s.Scope, Lifted: s.Lifted}
	if here == "" {
		next.Lifted = max(s.Lifted, s.Adopted)
	}
	reason := ""
	for key, h := range b.halts {
		if key.host != b.conn.host && team.Same(key.scope, s.Scope) && h.at > max(next.Lifted, next.Adopted) {
			next.Adopted, reason = h.at, adoptedMark+key.host+": "+h.reason
		}
	}
	// In this order, a crash between the steps never looks like a person's resume.
	var err error
	if reason != "" && reason != here {
		err = b.Home.Halt(s.Scope, reason)
	}
	if err == nil && next != s {
		err = team.SaveShare(b.DB, next)
	}
	if err == nil && reason == "" && here != "" {
		err = b.Home.Resume(s.Scope)
	}
	return err
}
