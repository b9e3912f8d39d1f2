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
	// Changes gather for restPerAgent for each agent with work, up to longestGather. A round reads all agents,
	// and busy ones change the store many times a second. With none at work, a message is seen at once.
	restPerAgent  = 10 * time.Millisecond
	longestGather = 50 * time.Millisecond
)

// deliver is the job that rings agents and proves their mail. It wakes their workers when the store or a switch changes.
func deliver(ctx context.Context, service *delivery.Service) {
	changes := watch.On(ctx, service.Home.Events(), service.Home.Drop)
	pool := &workerPool{service: service, workers: map[team.Key]*worker{}}
	for {
		pending, err := pool.wakePending(ctx)
		if err != nil {
			log.Printf("cannot read the store: %v", err)
		}
		changes.Rest(ctx, min(time.Duration(pending)*restPerAgent, longestGather))
		if changes.Sleep(ctx, rescanEvery) != nil {
			break
		}
	}
	pool.running.Wait()
}

// workerPool has one worker for each agent, so a slow terminal holds up no other agent and none is rung twice at once.
type workerPool struct {
	service *delivery.Service
	tracker delivery.Tracker
	workers map[team.Key]*worker // The keys are folded, since mail may spell a name in another case than its agent does.
	running sync.WaitGroup
}

// wakePending wakes the workers that have news, and returns how many agents have work.
func (p *workerPool) wakePending(ctx context.Context) (int, error) {
	keys, err := p.service.Pending()
	if err != nil {
		return 0, err
	}
	changed, err := p.tracker.Changed(p.service, keys)
	if err != nil {
		return 0, err
	}
	pending := map[team.Key]bool{}
	for _, key := range keys {
		pending[key] = true
		if p.workers[key] == nil {
			w := &worker{service: p.service, key: key, wake: make(chan struct{}, 1)}
			p.workers[key] = w
			p.running.Go(func() { w.run(ctx) })
		}
	}
	for key, w := range p.workers {
		wasPending := w.pending.Swap(pending[key])
		hasNews := changed[key] || !wasPending
		// A worker that has asked for no further look waits for any change at all.
		if needsWaking := hasNews || !w.looksAgain.Load(); pending[key] && needsWaking {
			w.wakeUp()
		}
	}
	return len(keys), nil
}

// worker advances one agent's delivery.
type worker struct {
	service *delivery.Service
	key     team.Key
	wake    chan struct{}
	pending atomic.Bool
	// looksAgain says that its last look asked for another, so it needs waking only for news of its own agent.
	looksAgain atomic.Bool
	lastError  string
}

func (w *worker) wakeUp() {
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
		again := w.advance(ctx)
		w.looksAgain.Store(again > 0)
		if again > 0 {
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
