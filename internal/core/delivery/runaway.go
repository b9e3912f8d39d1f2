package delivery

import (
	"context"
	"fmt"
	"time"

	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// Agents that write to each other to no effect use up the person's money. Two limits halt such a team.

// continueChain makes m follow from the mail that its sender was last given. A chain that has run too long with no
// progress halts the scope before m is queued, so m is kept and not handed over.
func (r *Request) continueChain(ctx context.Context, m *mail.Message) error {
	if r.Agent == nil || r.Agent.Cause == "" {
		return nil
	}
	cause, err := mail.Get(r.DB, r.Agent.Cause)
	if err != nil || cause == nil {
		return err
	}
	m.Cause, m.Hops = cause.ID, cause.Hops+1
	limit := r.Settings(r.Agent.Scope).Mail.MaxHops
	if limit <= 0 || m.Hops <= limit {
		return nil
	}
	first, err := walkBack(r.DB, cause, limit-1)
	if err != nil {
		return err
	}
	if progressed, err := r.hasProgressedSince(ctx, r.Agent.Scope, first.Created.Time); progressed || err != nil {
		return err
	}
	reason := fmt.Sprintf("mail has run %d hops with no human prompt and no change in any lane (the setting mail.max_hops)", limit)
	return r.haltRunaway(r.Agent.Scope, reason)
}

// walkBack returns the message that lies so many hops before m, or the earliest of its chain that is still stored.
func walkBack(q store.Q, m *mail.Message, hops int) (*mail.Message, error) {
	for range hops {
		earlier, err := mail.Get(q, m.Cause)
		if err != nil {
			return nil, fmt.Errorf("look up the cause of message %s: %w", m.ID, err)
		}
		if earlier == nil {
			break
		}
		m = earlier
	}
	return m, nil
}

// hasProgressedSince reports whether a person has prompted, or a lane has changed, after a time. It stores what it finds.
func (s *Service) hasProgressedSince(ctx context.Context, name string, t time.Time) (bool, error) {
	scope, err := team.GetScope(s.DB, name)
	if err != nil {
		return false, fmt.Errorf("look up scope %s: %w", name, err)
	}
	if now := s.Now(); scope.Progress.Sub(now) > time.Second {
		return true, team.NoteProgress(s.DB, name, now) // The clock was set back, so the count starts afresh.
	}
	if scope.Progress.After(t) {
		return true, nil
	}
	agents, err := team.List(s.DB, name)
	if err != nil {
		return false, fmt.Errorf("list the agents of scope %s: %w", name, err)
	}
	seen := map[string]bool{}
	for _, a := range agents {
		dir := LaneDir(a)
		if seen[dir] {
			continue
		}
		seen[dir] = true
		if changed := lane.LastChange(ctx, dir); changed.After(t) {
			return true, team.NoteProgress(s.DB, name, changed)
		}
	}
	return false, nil
}

// haltIfRungTooOften halts the scope if the agent has had all its rings for the hour while its lane stayed as it was.
func (s *Service) haltIfRungTooOften(ctx context.Context, a *team.Agent) (halted bool, err error) {
	limit := s.Settings(a.Scope).Mail.MaxRingsPerHour
	if !isRungTooOften(a, limit, s.Now()) {
		return false, nil
	}
	changed := lane.LastChange(ctx, LaneDir(a)).After(a.Ring.Hour)
	err = s.updateAgent(a.Key(), func(a *team.Agent) { a.Ring.Hour, a.Ring.InHour = time.Time{}, 0 })
	if err != nil || changed {
		return false, err
	}
	reason := fmt.Sprintf("%s was rung %d times within an hour with no change in its lane (the setting mail.max_rings_per_hour)",
		a.Name, limit)
	return true, s.haltRunaway(a.Scope, reason)
}

// haltRunaway halts a scope and tells the user, once. The count of hops starts afresh, however the halt is lifted.
func (s *Service) haltRunaway(scope, reason string) error {
	return s.DB.Write(func(tx store.Q) error {
		if s.Home.Halted(scope) != "" {
			return nil
		}
		if err := s.Home.Halt(scope, reason); err != nil {
			return err
		}
		if err := team.NoteProgress(tx, scope, s.Now()); err != nil {
			return err
		}
		text := "The team is halted: " + reason + ". All mail is kept; `handoff resume` goes on."
		return QueueNotice(tx, mail.Box{Scope: scope, Name: team.User}, nil, text)
	})
}
