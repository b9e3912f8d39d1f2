// Package notify is the courier's watch on behalf of the person: it keeps the pane borders true, and raises notifications.
package notify

import (
	"context"
	"errors"
	"log"
	"slices"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/watch"
	"handoff/internal/work/summary"
)

const (
	breath     = 500 * time.Millisecond // between rounds, however much happens
	lookEvery  = 3 * time.Second        // while an agent works or mail waits
	restEvery  = 30 * time.Second
	mostLooked = 4
)

type lookout struct {
	*delivery.Service
	patrol  delivery.Poller
	modes   delivery.ModePoller
	borders summary.Borders
	told    told
	begun   bool // it has looked at the mail
}

// Watch is a courier.Job.
func Watch(ctx context.Context, o *delivery.Service) {
	changes := watch.On(ctx, o.Home.Events(), o.Home.Drop)
	l := &lookout{Service: o, told: readTold(o.Home)}
	for lastErr := ""; ; {
		again, err := l.round(ctx)
		if err != nil && ctx.Err() == nil && err.Error() != lastErr {
			lastErr = err.Error()
			log.Printf("lookout: %v", err)
		}
		if watch.Pause(ctx, breath) != nil || changes.Sleep(ctx, again-breath) != nil {
			return
		}
	}
}

// round returns how soon the next is due if nothing happens.
func (l *lookout) round(ctx context.Context) (time.Duration, error) {
	agents, err := team.List(l.DB, "")
	if err != nil {
		return restEvery, err
	}
	patrolErr := l.patrol.Poll(ctx, l.Service, agents, mostLooked, func(a *team.Agent) time.Duration {
		if delivery.NeedsPolling(a) {
			return lookEvery - breath
		}
		return 0
	})
	patrolErr = errors.Join(patrolErr, l.modes.Poll(ctx, l.Service, agents))
	settings := l.SettingsOnce()
	borderErr := l.borders.Update(ctx, l.Service, agents, settings)
	events, ripening, err := l.events(ctx, agents, settings)
	if err == nil {
		var news []event
		// What is told is on disk first: a crash may lose a notification, but never repeats one.
		news, err = l.told.sift(l.Home, events)
		err = errors.Join(err, l.raise(ctx, news, agents, settings))
	}
	again := restEvery
	if ripening || slices.ContainsFunc(agents, delivery.NeedsPolling) {
		again = lookEvery
	}
	return again, errors.Join(patrolErr, borderErr, err)
}
