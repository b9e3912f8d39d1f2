package courier

import (
	"context"
	"os"

	"handoff/internal/core/delivery"
	"handoff/internal/courier/notify"
	"handoff/internal/courier/scheduler"
	"handoff/internal/op"
	"handoff/internal/work/fileinbox"
	"handoff/internal/work/relay"
)

// job is one of the courier's loops. It runs until ctx ends.
type job func(ctx context.Context, service *delivery.Service)

// jobs lists all that the courier does. Each job runs in a goroutine of its own.
func jobs() []job {
	return []job{deliver, prune, serveSpools, fileinbox.Watch, notify.Watch, relay.Run, scheduler.Run, countTokens}
}

// serveSpools is the job that runs the commands of sandboxed agents.
func serveSpools(ctx context.Context, service *delivery.Service) {
	op.ServeSpools(ctx, service, os.Environ())
}
