package courier

import (
	"context"
	"errors"
	"log"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/watch"
)

// worker looks after one agent, so that a slow terminal holds up no other and no agent is rung twice at once.
type worker struct {
	nudge   chan struct{}
	pending atomic.Bool
}

// tendAll nudges the worker of every agent that needs looking after, whenever the store or a switch changes.
func tendAll(ctx context.Context, o *delivery.Service) {
	changes := watch.On(ctx, o.Home.Events(), o.Home.Drop)
	workers := map[team.Key]*worker{}
	var work sync.WaitGroup
	for ok := true; ok; ok = changes.Sleep(ctx, time.Minute) == nil {
		pending, err := o.Pending()
		if err != nil {
			log.Printf("cannot read the store: %v", err)
			continue
		}
		for _, key := range pending {
			if workers[key] == nil {
				w := &worker{nudge: make(chan struct{}, 1)}
				workers[key] = w
				work.Go(func() { w.run(ctx, o, key) })
			}
		}
		for key, w := range workers {
			if w.pending.Store(slices.Contains(pending, key)); w.pending.Load() {
				select {
				case w.nudge <- struct{}{}:
				default:
				}
			}
		}
	}
	work.Wait()
}

func (w *worker) run(ctx context.Context, o *delivery.Service, key team.Key) {
	var timer <-chan time.Time
	lastErr := ""
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.nudge:
		case <-timer:
		}
		if timer = nil; !w.pending.Load() {
			continue
		}
		var again time.Duration
		err := fault.Caught(func() (err error) {
			again, err = o.Advance(ctx, key)
			return err
		})
		if errors.Is(err, delivery.ErrNoAgent) {
			continue // it was removed meanwhile
		}
		if err != nil && ctx.Err() == nil {
			if again = time.Second; err.Error() != lastErr {
				log.Printf("%s/%s: %v", key.Scope, key.Name, err)
			}
			lastErr = err.Error()
		}
		if again > 0 {
			timer = time.After(again)
		}
	}
}
