package delivery

import (
	"context"
	"errors"
	"slices"
	"time"

	"handoff/internal/core/team"
)

// Poller finds the changes of state that fire no hook, such as Esc, a crash or Codex's usage limit.
// A look can cost a process, so agents take turns.
type Poller struct{ looked map[team.Key]time.Time }

// NeedsPolling reports whether an agent is in a state that can end without a hook.
func NeedsPolling(a *team.Agent) bool {
	return a.State == team.Busy || a.State == team.Blocked || a.State == team.Starting || askedOfLimit(a)
}

// Poll observes every agent whose process has died, and the few longest overdue of those that every says are due.
// It brings agents up to date in place.
func (p *Poller) Poll(ctx context.Context, o *Service, agents []*team.Agent, most int, every func(*team.Agent) time.Duration) (err error) {
	if p.looked == nil {
		p.looked = map[team.Key]time.Time{}
	}
	due := func(a *team.Agent) time.Time {
		if last := p.looked[a.Key()]; last.After(a.Since) {
			return last.Add(every(a))
		}
		return a.Since.Add(every(a))
	}
	for _, a := range slices.SortedFunc(slices.Values(agents), func(a, b *team.Agent) int { return due(a).Compare(due(b)) }) {
		switch {
		case a.State == team.Gone:
			continue
		case most > 0 && every(a) > 0 && time.Now().After(due(a)):
			most--
		case a.Alive(time.Now()):
			continue
		}
		p.looked[a.Key()] = time.Now()
		if now, failure := o.Observe(ctx, a); failure == nil {
			*a = *now
		} else if !errors.Is(failure, ErrNoAgent) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
