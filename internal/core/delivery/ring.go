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
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// due reports whether the agent is to be rung now.
func (o *Service) due(a *team.Agent, s sight, count mail.Count, owes bool) bool {
	if a.State == team.Limited && a.Limit.Dialog {
		return false
	}
	// A client that speaks for itself stays busy while background work runs, and takes a ring without keys then.
	free := a.State == team.Idle || a.State == team.Limited || a.State == team.Busy && s.own && !a.Turn.Running
	// After Esc the person has said stop, and mail that the session already has is no reason to go on.
	unread := count.Delivered > 0 && !a.Turn.Interrupted && a.State != team.Busy && since(a.Since) >= settleTime
	wanted := count.Waking > 0 || unread
	if !a.Limit.At.IsZero() {
		wanted = (wanted || owes || a.Turn.Unfinished) && since(a.Limit.At) >= o.limitPause(a)
	}
	pause := time.Duration(0)
	if a.Ring.Misses > 0 && a.Ring.At.After(a.Limit.At) { // the first ring after a limit has had its pause
		pause = backoff(time.Second, a.Ring.Misses-1, 8)
	}
	if a.Ring.Answered.Before(a.Ring.At) {
		pause = max(pause, a.Ring.Timeout)
	}
	return free && wanted && count.Sent == 0 && since(a.Ring.At) >= pause && o.barred(a) == "" && !o.deaf(a)
}

// ring tries the ways to ring in turn. One that went unheard twice gives way to the next.
func (o *Service) ring(ctx context.Context, a *team.Agent, c client.Client) error {
	if halted, err := o.burns(ctx, a); halted || err != nil {
		return err
	}
	keysOnly := !a.Hooked && a.Session.ID == "" || left(a, c)
	ways := slices.DeleteFunc(c.RingMethods(a.Session), func(w client.RingMethod) bool {
		return w.IgnoredAfterEsc && a.Turn.Interrupted || w.Ring != nil && keysOnly
	})
	if len(ways) > 1 && a.Pane.ID == "" {
		ways = slices.DeleteFunc(ways, func(w client.RingMethod) bool { return w.Ring == nil })
	}
	if len(ways) == 0 {
		return heldError("only keys can reach it now, and a side chat is open in its pane")
	}
	var first error
	failed := false
	for i := range ways {
		way := ways[(a.Ring.Unheard/2+i)%len(ways)]
		at, line := time.Now(), client.NewRing(way.Kind)
		var err error
		if way.Ring == nil {
			err = o.typeRing(ctx, a, c, line)
			failed = failed || errors.Is(err, errNotSubmitted)
		} else if err = way.Ring(ctx, line); err != nil {
			if ctx.Err() != nil {
				return ctx.Err() // the courier is ending, and the next one rings
			}
			log.Printf("%s: ring %s failed: %v", a.Address(""), way.Kind, err)
			err = heldError("it cannot be rung: " + err.Error())
			failed = true
		}
		if err == nil {
			log.Printf("%s: rung (%s)", a.Address(""), way.Kind)
			return cmp.Or(o.noteRing(a, at, way.Timeout), fruitless(a))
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

func (o *Service) noteRing(a *team.Agent, at time.Time, patience time.Duration) error {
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
		a.Ring.At, a.Ring.Timeout = at, patience
		a.Ring.InHour++
		return nil
	})
	return err
}
