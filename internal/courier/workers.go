package courier

import (
	"context"
	"errors"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/watch"
)

const (
	// rescanEvery is how often the store is read although no change was announced.
	rescanEvery = time.Minute
	// retryAfter is how long a worker waits after an error.
	retryAfter = time.Second
)

// advancer is the part of delivery.Service that the workers use.
type advancer interface {
	Pending() ([]team.Key, error)
	Advance(ctx context.Context, key team.Key) (time.Duration, error)
}

// sleeper waits for a change, but no longer than limit. It returns an error once ctx has ended.
type sleeper interface {
	Sleep(ctx context.Context, limit time.Duration) error
}

// deliver is the job that rings agents and proves their mail.
func deliver(ctx context.Context, service *delivery.Service) {
	runWorkers(ctx, service, watch.On(ctx, service.Home.Events(), service.Home.Drop))
}

// runWorkers wakes the worker of every pending agent whenever the store or a switch changes.
func runWorkers(ctx context.Context, service advancer, changes sleeper) {
	pool := &workerPool{service: service, workers: map[team.Key]*worker{}}
	for {
		if err := pool.wakePending(ctx); err != nil {
			log.Printf("cannot read the store: %v", err)
		}
		if changes.Sleep(ctx, rescanEvery) != nil {
			break
		}
	}
	pool.running.Wait()
}

// workerPool has one worker for each agent, so a slow terminal holds up no other agent and none is rung twice at once.
type workerPool struct {
	service advancer
	workers map[team.Key]*worker // The keys are folded, since mail may spell a name in another case than its agent does.
	running sync.WaitGroup
}

func (p *workerPool) wakePending(ctx context.Context) error {
	keys, err := p.service.Pending()
	if err != nil {
		return err
	}
	pending := map[team.Key]bool{}
	for _, key := range keys {
		folded := key.Fold()
		pending[folded] = true
		if p.workers[folded] == nil {
			w := &worker{service: p.service, key: key, wake: make(chan struct{}, 1)}
			p.workers[folded] = w
			p.running.Go(func() { w.run(ctx) })
		}
	}
	for key, w := range p.workers {
		w.setPending(pending[key])
	}
	return nil
}

// worker advances one agent's delivery.
type worker struct {
	service   advancer
	key       team.Key
	wake      chan struct{}
	pending   atomic.Bool
	lastError string
}

func (w *worker) setPending(pending bool) {
	w.pending.Store(pending)
	if !pending {
		return
	}
	select {
	case w.wake <- struct{}{}:
	default: // A wake-up is already waiting.
	}
}

func (w *worker) run(ctx context.Context) {
	var timer <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.wake:
		case <-timer:
		}
		timer = nil
		if !w.pending.Load() {
			continue
		}
		if again := w.advance(ctx); again > 0 {
			timer = time.After(again)
		}
	}
}

// advance returns how soon to advance again. Zero means only after a change.
func (w *worker) advance(ctx context.Context) time.Duration {
	var again time.Duration
	err := fault.Caught(func() (err error) {
		again, err = w.service.Advance(ctx, w.key)
		return err
	})
	if errors.Is(err, delivery.ErrNoAgent) {
		return 0 // The agent was removed meanwhile.
	}
	if err == nil || ctx.Err() != nil {
		return again
	}
	if err.Error() != w.lastError {
		w.lastError = err.Error()
		log.Printf("%s/%s: %v", w.key.Scope, w.key.Name, err)
	}
	return retryAfter
}
