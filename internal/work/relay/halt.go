package relay

import (
	"context"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
)

// adoptedPrefix starts the reason of a halt that follows another host's, so that it is not passed on as ours.
const adoptedPrefix = "relayed from host "

// maxReason is how many characters of a reason travel between hosts.
const maxReason = 300

type haltKey struct{ host, scope string }

type halt struct {
	reason string
	at     int64 // The time is in Unix nanoseconds, by the server's clock.
}

func (b *buckets) noteHalt(entry jetstream.KeyValueEntry) {
	host, scope, _ := strings.Cut(entry.Key(), ".")
	key := haltKey{host: host, scope: scope}
	reason := plain.Line(string(entry.Value()), maxReason)
	if isHost(host) && reason != "" {
		b.halts[key] = halt{reason: reason, at: entry.Created().UnixNano()}
	} else {
		delete(b.halts, key)
	}
}

// syncHalts follows the halts of the other hosts, and tells the server of this host's own.
func (b *buckets) syncHalts(ctx context.Context) error {
	shares, err := team.Shares(b.DB)
	if err != nil {
		return err
	}
	// A scope that fails must not keep the others from being halted.
	var followErr error
	for _, share := range shares {
		if err := b.followHalts(share); err != nil {
			followErr = err
		}
	}
	if followErr != nil {
		return followErr
	}
	return b.publishHalts(ctx, shares)
}

func (b *buckets) publishHalts(ctx context.Context, shares []team.Share) error {
	// An empty reason lifts a halt, also that of a scope which is no longer shared.
	reasons := map[string]string{}
	for key := range b.halts {
		if key.host == b.host {
			reasons[key.scope] = ""
		}
	}
	for _, share := range shares {
		reasons[strings.ToLower(share.Scope)] = plain.Line(b.ownHalt(share.Scope), maxReason)
	}
	for scope, reason := range reasons {
		key := haltKey{host: b.host, scope: scope}
		if reason == b.halts[key].reason {
			continue
		}
		if _, err := b.conn.halts.PutString(ctx, key.host+"."+key.scope, reason); err != nil {
			return err
		}
		b.halts[key] = halt{reason: reason}
	}
	return nil
}

// ownHalt returns why a scope was halted on this host, or "" if it was not, or only follows another host.
func (w *worker) ownHalt(scope string) string {
	reason := w.Home.Halted(scope)
	if strings.HasPrefix(reason, adoptedPrefix) {
		return ""
	}
	return reason
}

// followHalts halts or resumes a scope as haltToFollow says.
func (b *buckets) followHalts(share team.Share) error {
	current := b.Home.Halted(share.Scope)
	next, reason := haltToFollow(share, current, b.host, b.halts)
	// In this order, a crash between the steps never looks like a person's resume.
	if reason != "" && reason != current {
		if err := b.Home.Halt(share.Scope, reason); err != nil {
			return err
		}
	}
	if next != share {
		if err := team.SaveShare(b.DB, next); err != nil {
			return err
		}
	}
	if reason == "" && current != "" {
		return b.Home.Resume(share.Scope)
	}
	return nil
}

// haltToFollow returns the reason that a scope's halt should have on ownHost, or "" for none, and what to store of the scope.
// current is the reason that it has now. A scope is halted while another host has it halted, unless a person here has
// lifted that. A halt that was made here is never lifted from elsewhere.
func haltToFollow(share team.Share, current, ownHost string, halts map[haltKey]halt) (next team.Share, reason string) {
	if current != "" && !strings.HasPrefix(current, adoptedPrefix) {
		return share, current
	}
	next = team.Share{Scope: share.Scope, Lifted: share.Lifted}
	if current == "" { // If a halt had been adopted, a person has lifted it.
		next.Lifted = max(share.Lifted, share.Adopted)
	}
	for key, h := range halts {
		if key.host != ownHost && team.Same(key.scope, share.Scope) && h.at > max(next.Lifted, next.Adopted) {
			next.Adopted = h.at
			reason = adoptedPrefix + key.host + ": " + h.reason
		}
	}
	return next, reason
}
