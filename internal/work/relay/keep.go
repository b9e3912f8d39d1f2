package relay

import (
	"cmp"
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

// The pause before a new connection doubles from the first to the last.
const (
	firstPause = 100 * time.Millisecond
	lastPause  = 10 * time.Second
)

var errRejoined = errors.New("the host has left or joined anew")

// nudge tells a loop that the store or a switch may have changed.
type nudge chan struct{}

func (n nudge) send() {
	select {
	case n <- struct{}{}:
	default:
	}
}

// keeper keeps the link to one server.
type keeper struct {
	*delivery.Service
	server        team.Server
	outbox, board nudge
}

// Run is the courier's job: it keeps the link to whichever server is joined, until ctx ends.
func Run(ctx context.Context, o *delivery.Service) {
	changes := watch.On(ctx, o.Home.Events(), o.Home.Drop)
	k, stop := &keeper{}, func() {}
	defer func() { stop() }()
	for ok := true; ok; ok = changes.Sleep(ctx, time.Minute) == nil {
		if link, err := team.GetLink(o.DB); err == nil && link.Server != k.server {
			stop()
			k = &keeper{Service: o, server: link.Server, outbox: make(nudge, 1), board: make(nudge, 1)}
			stop = k.start(ctx)
		}
		k.outbox.send()
		k.board.send()
	}
}

func (k *keeper) start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	if k.server.Host != "" {
		work.Go(func() { k.run(ctx) })
	}
	return func() {
		cancel()
		work.Wait()
	}
}

func (k *keeper) run(ctx context.Context) {
	pause, last := firstPause, ""
	for {
		began := time.Now()
		problem := connect(ctx, k.server, func(ctx context.Context, c *conn) error {
			return contained(func() error {
				return k.serve(ctx, c, func() {
					log.Printf("relay: connected to %s as %s", k.server.URL, k.server.Host)
					if last = ""; pause > time.Second {
						pause = time.Second
					}
				})
			})
		}).Error()
		if ctx.Err() != nil {
			_ = team.LinkDown(k.DB, "") // else its lease runs out
			return
		}
		if err := team.LinkDown(k.DB, problem); err != nil || problem != last {
			log.Printf("relay: %s", problem)
		}
		if last = problem; time.Since(began) > 2*lastPause {
			pause = firstPause
		}
		_ = watch.Pause(ctx, pause/2+rand.N(pause/2))
		pause = min(2*pause, lastPause)
	}
}

// serve works one connection until it fails. Halts are settled before any mail comes in.
func (k *keeper) serve(ctx context.Context, c *conn, up func()) error {
	b, err := k.read(ctx, c)
	if err == nil {
		err = cmp.Or(b.syncHalts(ctx), b.announce(ctx))
	}
	if err != nil {
		return err
	}
	incoming, err := c.listen(ctx)
	if err != nil {
		return err
	}
	defer incoming.Stop()
	err = k.DB.Write(func(tx store.Q) error {
		link, err := team.GetLink(tx)
		switch {
		case err != nil:
			return err
		case link.Server != k.server:
			return errRejoined
		case link.Stream != c.identity(): // another server, or one that has lost its data
			err = cmp.Or(mail.Republish(tx), mail.ReportAgain(tx))
		}
		return cmp.Or(err, team.ForgetHosts(tx), team.LinkUp(tx, c.identity(), c.expiry), b.store(tx))
	})
	if err != nil {
		return err
	}
	up()
	var work sync.WaitGroup
	start := func(loop func() error) { work.Go(func() { c.fail(contained(loop)) }) }
	start(func() error { return b.run(ctx) })
	start(func() error { return k.sendAll(ctx, c) })
	start(func() error { return k.receiveAll(ctx, incoming) })
	work.Wait()
	return context.Cause(ctx)
}

// contained lets a panic end only the connection. The server would give its cause to every new courier, and local mail would stop too.
func contained(work func() error) (err error) {
	if failure := fault.Caught(func() error { err = work(); return nil }); failure != nil {
		log.Printf("relay: %v", failure)
		return fault.Refuse("a fault in handoff ended the link; the courier's log has it")
	}
	return err
}
