package delivery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// chain continues the chain of the mail that the sender was last given. One that has run too long to no effect
// halts the scope before m is queued, so m is kept and not handed over.
func (d *Request) chain(ctx context.Context, m *mail.Message) error {
	if d.Agent == nil || d.Agent.Cause == "" {
		return nil
	}
	link, err := mail.Get(d.DB, d.Agent.Cause)
	if err != nil || link == nil {
		return err
	}
	m.Cause, m.Hops = link.ID, link.Hops+1
	limit := d.Settings(d.Agent.Scope).Mail.MaxHops
	if limit <= 0 || m.Hops <= limit {
		return nil
	}
	for range limit - 1 {
		earlier, err := mail.Get(d.DB, link.Cause)
		if err != nil {
			return err
		}
		link = cmp.Or(earlier, link)
	}
	if progress, err := d.progressSince(ctx, d.Agent.Scope, link.Created.Time); progress || err != nil {
		return err
	}
	return d.haltBurn(d.Agent.Scope, fmt.Sprintf("mail has run %d hops with no human prompt and no change in any lane (the setting mail.max_hops)", limit))
}

// progressSince reports whether a person has prompted, or a lane has changed, after a time.
func (o *Service) progressSince(ctx context.Context, scope string, t time.Time) (bool, error) {
	s, err := team.GetScope(o.DB, scope)
	if err == nil && time.Until(s.Progress) > time.Second { // the clock was set back, so the count starts afresh
		return true, team.NoteProgress(o.DB, scope, time.Now())
	}
	if err != nil || s.Progress.After(t) {
		return true, err
	}
	agents, err := team.List(o.DB, scope)
	var seen []string
	for _, a := range agents {
		if dir := LaneDir(a); !slices.Contains(seen, dir) {
			if changed := lane.LastChange(ctx, dir); changed.After(t) {
				return true, team.NoteProgress(o.DB, scope, changed)
			}
			seen = append(seen, dir)
		}
	}
	return false, err
}

// burns halts the scope if the agent has been rung too often within the hour while its lane stayed as it was.
func (o *Service) burns(ctx context.Context, a *team.Agent) (bool, error) {
	limit := o.Settings(a.Scope).Mail.MaxRingsPerHour
	if limit <= 0 || a.Ring.InHour < limit || since(a.Ring.Hour) > time.Hour {
		return false, nil
	}
	changed := lane.LastChange(ctx, LaneDir(a)).After(a.Ring.Hour)
	_, err := o.Update(a.Key(), func(_ store.Q, a *team.Agent) error {
		a.Ring.Hour, a.Ring.InHour = time.Time{}, 0
		return nil
	})
	if err != nil || changed {
		return false, err
	}
	return true, o.haltBurn(a.Scope, fmt.Sprintf("%s was rung %d times within an hour with no change in its lane (the setting mail.max_rings_per_hour)", a.Name, limit))
}

// haltBurn halts a scope and tells the user, once. The count starts afresh, however the halt is lifted.
func (o *Service) haltBurn(scope, reason string) error {
	return o.DB.Write(func(tx store.Q) error {
		if o.Home.Halted(scope) != "" {
			return nil
		}
		return cmp.Or(o.Home.Halt(scope, reason), team.NoteProgress(tx, scope, time.Now()),
			QueueNotice(tx, mail.Box{Scope: scope, Name: team.User}, nil, "The team is halted: "+reason+". All mail is kept; `handoff resume` goes on."))
	})
}
