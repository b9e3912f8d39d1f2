package delivery

import (
	"cmp"
	"context"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/screen"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
)

// paste gives a client without hooks the mail itself. There is no proof, so nothing is pasted twice and Enter is pressed once.
func (o *Service) paste(ctx context.Context, a *team.Agent, c client.Client, count mail.Count) error {
	if count.Waking == 0 && a.Ring.Pasted == nil || count.Sent > 0 || o.barred(a) != "" {
		return nil
	}
	g := newGuard(a, c)
	view, err := g.look(ctx)
	if err != nil {
		return err
	}
	// By now a chip could stand for a paste of the person's, so our own last word must show.
	if words := strings.Fields(a.Ring.Typed); a.Ring.Pasted != nil && c.InputHolds(view.Screen, a.Ring.Typed) &&
		strings.Contains(screen.Squeeze(view.String()), words[len(words)-1]) {
		return o.submitPaste(ctx, g, a.Ring.Typed, a.Ring.Pasted)
	}
	if empty := c.ReadScreen(view.Screen, a.Session).Empty; !empty && a.Ring.Pasted != nil {
		return errStuck
	} else if !empty {
		return errNotReady
	}
	if count.Waking == 0 {
		return o.noteTyped(a, "", nil) // the person sent or removed our paste
	}
	if halted, err := o.burns(ctx, a); halted || err != nil {
		return err
	}
	if err := watch.Pause(ctx, stillTime); err != nil {
		return err
	}
	again, err := g.look(ctx)
	if err != nil || again.String() != view.String() {
		return cmp.Or[error](err, errNotReady)
	}
	waiting, err := Box(a).In(o.DB, mail.Queued, 1)
	if err != nil || len(waiting) == 0 {
		return err
	}
	parcel, err := mail.Pack(o.DB, waiting, mail.MaxHandover)
	briefing := ""
	if err == nil && a.Ring.At.IsZero() { // the first paste to this process
		briefing, err = Briefing(o.DB, a)
	}
	if err != nil {
		return err
	}
	text, ids := parcel.PasteText(briefing, o.Settings(a.Scope).Agents[a.Session.GivenName].OneLine), []string{waiting[0].ID}
	if err := g.paste(ctx, o, text, ids); err != nil {
		return err
	}
	return o.submitPaste(ctx, g, text, ids)
}

func (o *Service) submitPaste(ctx context.Context, g guard, text string, ids []string) error {
	_, err := o.Update(g.agent.Key(), func(tx store.Q, a *team.Agent) error {
		for _, id := range ids {
			m, err := mail.Get(tx, id)
			if err == nil && m != nil && m.State == mail.Queued {
				a.Cause, err = m.ID, mail.Move(tx, mail.Pasted, m)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err = g.enter(ctx, text, func() error { return o.noteTyped(g.agent, "", nil) }); err != nil {
		return cmp.Or(o.noteTyped(g.agent, text, ids), err)
	}
	return o.noteRing(g.agent, time.Now(), 0)
}
