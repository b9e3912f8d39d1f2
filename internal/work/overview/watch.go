package overview

import (
	"context"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/watch"
)

const (
	// minPause lies between two boards, however much happens.
	minPause = 150 * time.Millisecond
	// pollEvery is how often agents are looked at for what no hook reports.
	pollEvery = time.Second
	// rereadEvery catches what no event tells of: mail that goes stale, or a file edited by hand.
	rereadEvery = 10 * time.Second
)

// Watch reads a board after every change and hands it to show, until ctx ends.
func Watch(ctx context.Context, request *delivery.Request, show func(Board, error)) {
	changes := watch.On(ctx, request.Home.Events(), request.Home.Drop)
	r := &reader{request: request}
	var poller delivery.Poller
	var lastRead time.Time
	for changed := true; ctx.Err() == nil; {
		if changed || time.Since(lastRead) > rereadEvery {
			lastRead = time.Now()
			show(r.read())
			r.lanes.refresh(ctx, request.Home, r.agents, changes.Signal)
		}
		// A slow reading is followed by a longer pause.
		_ = watch.Pause(ctx, max(minPause, 4*min(time.Since(lastRead), minPause)))
		select {
		case <-ctx.Done():
		case <-changes.C:
			changed = true
		case <-time.After(pollEvery - minPause):
			changed = false
		}
		// What a look finds is stored, and comes back as a change. An agent that cannot be looked at stays as it was.
		_ = poller.Poll(ctx, request.Service, r.agents, 1, r.lookEvery)
	}
}

// lookEvery spreads the looks at resting agents so thinly that a large team costs no more than a small one.
func (r *reader) lookEvery(a *team.Agent) time.Duration {
	if delivery.NeedsPolling(a) {
		return pollEvery
	}
	return time.Duration(2+2*len(r.agents)) * pollEvery
}
