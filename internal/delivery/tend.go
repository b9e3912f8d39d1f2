package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/mail"
	"handoff/internal/store"
	"handoff/internal/team"
)

// How soon the courier looks at an agent again.
const (
	soon  = 100 * time.Millisecond
	later = time.Second
)

// Pending returns the agents that the courier must look after: those with waiting mail, an owed answer or unfinished work on mail.
func (o *Office) Pending() ([]team.Key, error) {
	keys, err := team.Unfinished(o.DB)
	if err != nil {
		return nil, err
	}
	boxes, err := mail.Open(o.DB)
	for _, box := range boxes {
		if key := team.Key(box); box.Name != team.User && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// Tend does what is due for one agent: proof, repeats, notices and the ring. It returns how soon to call it
// again; zero means only after a change in the store or the switches.
func (o *Office) Tend(ctx context.Context, key team.Key) (time.Duration, error) {
	a, err := team.Get(o.DB, key.Scope, key.Name)
	if err != nil || a == nil {
		return 0, err
	}
	count, err := Box(a).Count(o.DB)
	if err != nil {
		return 0, err
	}
	c := clients.Named(a.Client)
	waits := count.Loud+count.Sent > 0 || count.Delivered > 0 && !a.Turn.Interrupted
	s := o.look(ctx, a, waits && o.Stopped(a.Scope) == "" || a.State == team.Blocked || a.State == team.Busy && !a.Turn.Running)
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
		count.Loud > 0 && a.State == team.Busy && !a.Turn.Running && since(a.Since) < settleTime {
		again = soon
	}
	switch {
	case c.Traits().Hookless:
		err = o.paste(ctx, a, c, count)
	case o.due(a, s, count, len(owed) > 0):
		err = o.ring(ctx, a, c)
	case count.Loud > 0 && count.Sent > 0 && a.Handover.Mark == "":
		err = errFetched
	case a.Held == string(errFetched):
	default:
		return again, nil
	}
	return again, o.noteHeld(a, err)
}

// settle draws the conclusions that need time to have passed.
func (o *Office) settle(tx store.Q, a *team.Agent, s sight) error {
	if err := cmp.Or(o.reconcile(tx, a, s), expireFetches(tx, Box(a)), RefuseRemote(tx, a)); err != nil {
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

// due reports whether the agent is to be rung now.
func (o *Office) due(a *team.Agent, s sight, count mail.Count, owes bool) bool {
	// A client that speaks for itself stays busy while background work runs, and takes a ring without keys then.
	free := a.State == team.Idle || a.State == team.Limited || a.State == team.Busy && s.own && !a.Turn.Running
	// After Esc the person has said stop, and mail that the session already has is no reason to go on.
	unread := count.Delivered > 0 && !a.Turn.Interrupted && a.State != team.Busy && since(a.Since) >= settleTime
	wanted := count.Loud > 0 || unread
	if !a.Limit.At.IsZero() {
		wanted = (wanted || owes || a.Turn.Unfinished) && since(a.Limit.At) >= o.limitPause(a)
	}
	pause := time.Duration(0)
	if a.Ring.Misses > 0 && a.Limit.At.IsZero() {
		pause = backoff(time.Second, a.Ring.Misses-1, 8)
	}
	if a.Ring.Answered.Before(a.Ring.At) {
		pause = max(pause, a.Ring.Patience)
	}
	return free && wanted && count.Sent == 0 && since(a.Ring.At) >= pause && o.barred(a) == ""
}

// heldError is a reason to wait, as opposed to a fault.
type heldError string

func (h heldError) Error() string { return string(h) }

const errFetched heldError = "a reader has taken earlier mail and not yet printed it; that is given up after a minute"

// ring tries the ways to ring in turn. One that went unheard twice gives way to the next.
func (o *Office) ring(ctx context.Context, a *team.Agent, c client.Client) error {
	if halted, err := o.burns(ctx, a); halted || err != nil {
		return err
	}
	keysOnly := !a.Hooked && a.Session.ID == "" || left(a, c)
	ways := slices.DeleteFunc(c.Ways(a.Session), func(w client.Way) bool {
		return w.Deaf && a.Turn.Interrupted || w.Ring != nil && keysOnly
	})
	if len(ways) > 1 && a.Pane.ID == "" {
		ways = slices.DeleteFunc(ways, func(w client.Way) bool { return w.Ring == nil })
	}
	var first error
	failed := false
	for i := range ways {
		way := ways[(a.Ring.Unheard/2+i)%len(ways)]
		at, line := time.Now(), client.NewRing(way.Kind)
		var err error
		if way.Ring == nil {
			err = o.typeRing(ctx, a, c, line)
		} else if err = way.Ring(ctx, line); err != nil {
			log.Printf("%s: ring %s failed: %v", a.Address(""), way.Kind, err)
			err = heldError("it cannot be rung: " + err.Error())
			failed = true
		}
		if err == nil {
			log.Printf("%s: rung (%s)", a.Address(""), way.Kind)
			return cmp.Or(o.noteRing(a, at, way.Patience), fruitless(a))
		}
		if errors.Is(err, errDialog) || errors.Is(err, errBusy) {
			first = err
			break
		}
		first = cmp.Or(first, err)
	}
	if failed { // it counts as a ring, so that the next try backs off
		return cmp.Or(o.noteRing(a, time.Now(), 0), first)
	}
	return first
}

// fruitless says why mail waits although the agent is being rung.
func fruitless(a *team.Agent) error {
	switch {
	case a.Ring.Unheard >= 3:
		return heldError(fmt.Sprintf("%d rings went unheard; its hooks may be off or not trusted", a.Ring.Unheard))
	case a.Ring.Misses >= 3 && a.Limit.At.IsZero():
		return heldError(fmt.Sprintf("%d rings got no reply from the model; another hook may block its prompts, or its API fails", a.Ring.Misses))
	}
	return nil
}

func (o *Office) noteRing(a *team.Agent, at time.Time, patience time.Duration) error {
	_, err := o.Update(a.Key(), func(_ store.Q, a *team.Agent) error {
		if a.Ring.Answered.Before(at) {
			a.Ring.Unheard++
		}
		if a.Ring.Answered.Before(at) || a.Turn.Running {
			a.Ring.Misses++
		}
		if since(a.Ring.Hour) > time.Hour {
			a.Ring.Hour, a.Ring.InHour = at, 0
		}
		a.Ring.At, a.Ring.Patience = at, patience
		a.Ring.InHour++
		return nil
	})
	return err
}

// noteHeld stores why the agent could not be reached, or that it could. Any other error is passed on.
func (o *Office) noteHeld(a *team.Agent, err error) error {
	reason, held := errors.AsType[heldError](err)
	if err != nil && !held {
		return err
	}
	if a.Held == string(reason) {
		return nil
	}
	if held {
		log.Printf("%s: held: %s", a.Address(""), reason)
	}
	_, err = o.Update(a.Key(), func(_ store.Q, a *team.Agent) error {
		a.Held = string(reason)
		return nil
	})
	return err
}
