package delivery

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"handoff/internal/client/clients"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// How soon the courier looks at an agent again.
const (
	soon  = 100 * time.Millisecond
	later = time.Second
)

// Pending returns the agents that the courier must look after: those with waiting mail, an owed answer or unfinished
// work on mail, and those that are about to be up or may have text of ours in their input.
// The keys are folded, so that an agent whose mail spells its name in another case gets no second worker.
func (o *Service) Pending() ([]team.Key, error) {
	keys, err := team.Unfinished(o.DB)
	if err != nil {
		return nil, fmt.Errorf("list the agents with unfinished work: %w", err)
	}
	boxes, err := mail.OpenBoxes(o.DB)
	if err != nil {
		return nil, fmt.Errorf("list the boxes with mail: %w", err)
	}
	for _, box := range boxes {
		keys = append(keys, team.Key(box))
	}
	var pending []team.Key
	for _, key := range keys {
		if key = key.Fold(); key.Name != team.User && !slices.Contains(pending, key) {
			pending = append(pending, key)
		}
	}
	return pending, nil
}

// Advance does what is due for one agent: proof, repeats, notices and the ring. It returns how soon to call it
// again; zero means only after a change in the store or the switches.
func (o *Service) Advance(ctx context.Context, key team.Key) (time.Duration, error) {
	a, err := team.Get(o.DB, key.Scope, key.Name)
	if err != nil || a == nil {
		return 0, err
	}
	count, err := Box(a).Count(o.DB)
	if err != nil {
		return 0, err
	}
	c := clients.Named(a.Client)
	waits := count.Waking+count.Sent > 0 || count.Delivered > 0 && !a.Turn.Interrupted
	mayRing := waits && o.StopReason(a.Scope) == ""
	afterTurn := a.State == team.Busy && !a.Turn.Running
	s := o.look(ctx, a, mayRing || afterTurn || a.State == team.Blocked || a.State == team.Starting)
	var owed []*mail.Message
	a, err = o.Update(key, func(tx store.Q, a *team.Agent) (err error) {
		if err := o.settle(tx, a, s); err != nil {
			return err
		}
		if count, err = Box(a).Count(tx); err == nil && a.State == team.Limited {
			owed, err = Box(a).Owed(tx)
		}
		return err
	})
	if err != nil || a.State == team.Gone {
		return 0, err
	}
	again := later
	if count.Sent+count.Delivered > 0 && since(a.Since) < settleTime || a.Handover.Mark != "" && since(a.Handover.At) < settleTime ||
		count.Waking > 0 && a.State == team.Busy && !a.Turn.Running && since(a.Since) < settleTime {
		again = soon
	}
	if a.State == team.Starting && a.Hooked && since(a.Startup.Since) < drawTime {
		again = soon
	}
	switch {
	case c.Traits().Hookless:
		err = o.paste(ctx, a, c, count)
	case o.due(a, s, count, len(owed) > 0):
		err = o.ring(ctx, a, c)
	case count.Waking > 0 && count.Sent > 0 && a.Handover.Mark == "":
		err = errFetched
	case a.Held == string(errFetched):
	default:
		return again, o.sweep(ctx, a, c)
	}
	return again, o.noteHeld(a, err)
}

// settle draws the conclusions that need time to have passed.
func (o *Service) settle(tx store.Q, a *team.Agent, s sight) error {
	if err := cmp.Or(o.reconcile(tx, a, s), expireFetches(tx, Box(a)), freeStranded(tx, a), RefuseRemote(tx, a)); err != nil {
		return err
	}
	quiet := (a.State == team.Idle || a.State == team.Limited) && since(a.Since) >= settleTime
	if quiet && a.Handover.Mark != "" && since(a.Handover.At) >= settleTime {
		log.Printf("%s: hand-over %s is not in the transcript", a.Address(""), a.Handover.Mark)
		if err := takeBack(tx, a); err != nil {
			return err
		}
	}
	if a.State == team.Idle && !a.Turn.Running && a.Ring.Pasted == nil {
		a.Turn.Unfinished = false
	}
	return o.tellOfSilence(tx, a)
}
