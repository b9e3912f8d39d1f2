package relay

import (
	"context"
	"errors"
	"log"
	"math/rand/v2"
	"sync"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
)

// The pause before a new connection doubles from minPause to maxPause.
const (
	minPause = 100 * time.Millisecond
	maxPause = 10 * time.Second
)

// unjoinedRest is the least time between two looks for a server to join, since most changes of the store are no such news.
const unjoinedRest = 250 * time.Millisecond

var errRejoined = errors.New("the host has left or joined anew")

// wakeup tells a loop that the store or a switch may have changed.
type wakeup chan struct{}

func (w wakeup) send() {
	select {
	case w <- struct{}{}:
	default: // A wake-up is already waiting.
	}
}

// worker keeps this host connected to one server.
type worker struct {
	*delivery.Service
	server                  team.Server
	wakeSender, wakeBuckets wakeup
}

// Run is the courier's job that keeps the link to whichever server is joined, until ctx ends.
func Run(ctx context.Context, service *delivery.Service) {
	changes := watch.On(ctx, service.Home.Events(), service.Home.Drop)
	w := &worker{}
	stop := func() {}
	defer func() { stop() }()
	for {
		// If the store cannot be read, the worker goes on as it is.
		if link, err := team.GetLink(service.DB); err == nil && link.Server != w.server {
			stop()
			w = &worker{Service: service, server: link.Server, wakeSender: make(wakeup, 1), wakeBuckets: make(wakeup, 1)}
			stop = w.start(ctx)
		}
		w.wakeSender.send()
		w.wakeBuckets.send()
		if w.server.Host == "" {
			changes.Rest(ctx, unjoinedRest)
		}
		if changes.Sleep(ctx, time.Minute) != nil {
			return
		}
	}
}

// start runs the worker if a server is joined. stop returns once the worker has ended.
func (w *worker) start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	if w.server.Host != "" {
		running.Go(func() { w.run(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// run connects again whenever a connection ends, and logs each new problem once.
func (w *worker) run(ctx context.Context) {
	pause := minPause
	lastProblem := ""
	onConnected := func() {
		log.Printf("relay: connected to %s as %s", w.server.URL, w.server.Host)
		lastProblem = ""
		pause = min(pause, time.Second)
	}
	for {
		began := time.Now()
		err := connect(ctx, w.server, func(ctx context.Context, c *conn) error {
			return recoverPanic(func() error { return w.serve(ctx, c, onConnected) })
		})
		if ctx.Err() != nil {
			_ = team.LinkDown(w.DB, "") // If this fails, the link's lease runs out.
			return
		}
		problem := err.Error()
		if err := team.LinkDown(w.DB, problem); err != nil || problem != lastProblem {
			log.Printf("relay: %s", problem)
		}
		lastProblem = problem
		if time.Since(began) > 2*maxPause {
			pause = minPause
		}
		// The pause is partly random, so that the hosts of a restarted server do not all come back at once.
		_ = watch.Pause(ctx, pause/2+rand.N(pause/2))
		pause = min(2*pause, maxPause)
	}
}

// serve works one connection until it fails, so it never returns nil. Halts are settled before any mail comes in.
func (w *worker) serve(ctx context.Context, c *conn, onConnected func()) error {
	b, err := w.readBuckets(ctx, c)
	if err != nil {
		return err
	}
	if err := b.syncHalts(ctx); err != nil {
		return err
	}
	if err := b.announce(ctx); err != nil {
		return err
	}
	incoming, err := c.listen(ctx)
	if err != nil {
		return err
	}
	defer incoming.Stop()
	if err := w.DB.Write(b.recordConnection); err != nil {
		return err
	}
	onConnected()

	// The first loop to fail ends ctx, and with it the others.
	var loops sync.WaitGroup
	start := func(loop func() error) { loops.Go(func() { c.fail(recoverPanic(loop)) }) }
	start(func() error { return b.run(ctx) })
	start(func() error { return w.sendAll(ctx, c) })
	start(func() error { return w.receiveAll(ctx, incoming) })
	loops.Wait()
	return context.Cause(ctx)
}

// recordConnection stores that the link is up, and who is online.
func (b *buckets) recordConnection(tx store.Q) error {
	link, err := team.GetLink(tx)
	if err != nil {
		return err
	}
	if link.Server != b.server {
		return errRejoined
	}
	// This is another server, or one that has lost its data, so it needs all that is unconfirmed again.
	if link.Stream != b.conn.identity() {
		if err := mail.Republish(tx); err != nil {
			return err
		}
		if err := mail.ReportAgain(tx); err != nil {
			return err
		}
	}
	if err := team.ForgetHosts(tx); err != nil {
		return err
	}
	if err := team.LinkUp(tx, b.conn.identity(), b.conn.expiry); err != nil {
		return err
	}
	return b.saveHosts(tx)
}

// recoverPanic lets a panic end only the connection. The server would give its cause to every new courier, and local mail would stop too.
func recoverPanic(work func() error) error {
	var err error
	panicked := fault.Caught(func() error {
		err = work()
		return nil
	})
	if panicked != nil {
		log.Printf("relay: %v", panicked)
		return fault.Refuse("a fault in handoff ended the link; the courier's log has it")
	}
	return err
}
