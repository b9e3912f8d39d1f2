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

// Poll observes every agent whose process has died, and at most limit of the others, the longest overdue first.
// interval says how often an agent is due, and zero means never. Poll brings the agents up to date in place.
func (p *Poller) Poll(ctx context.Context, s *Service, agents []*team.Agent, limit int, interval func(*team.Agent) time.Duration) error {
	if p.looked == nil {
		p.looked = map[team.Key]time.Time{}
	}
	dueAt := func(a *team.Agent) time.Time {
		if last := p.looked[a.Key()]; last.After(a.Since) {
			return last.Add(interval(a))
		}
		return a.Since.Add(interval(a))
	}
	var failures []error
	for _, a := range slices.SortedFunc(slices.Values(agents), func(a, b *team.Agent) int { return dueAt(a).Compare(dueAt(b)) }) {
		now := s.Now()
		switch {
		case a.State == team.Gone:
			continue
		case limit > 0 && interval(a) > 0 && now.After(dueAt(a)):
			limit--
		case a.Alive(now):
			continue
		}
		p.looked[a.Key()] = now
		seen, err := s.Observe(ctx, a)
		switch {
		case err == nil:
			*a = *seen
		case !errors.Is(err, ErrNoAgent):
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
