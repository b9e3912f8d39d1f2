package courier

import (
	"context"
	"fmt"
	"log"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/core/usage"
	"handoff/internal/platform/watch"
)

const (
	// countEvery is how often transcripts are looked at while agents work. Clients announce nothing when they write.
	countEvery = time.Second
	// The longer the store has not changed, the longer the job rests, up to longestRest.
	longestRest = time.Minute
	// retireEvery is how often the files of ended sessions are put aside.
	retireEvery = 5 * time.Minute
)

// countTokens is the job that reads the agents' transcripts as they grow.
func countTokens(ctx context.Context, service *delivery.Service) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	changes := watch.On(ctx, service.Home.Events())
	changed, retired, lastFailure := time.Now(), time.Time{}, ""
	for {
		select {
		case <-changes.C:
			changed = time.Now()
			changes.Rest(ctx, countEvery)
		case <-time.After(countEvery + min(time.Since(changed), longestRest)):
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return
		}
		err := usage.Collect(ctx, service.Home, service.DB, "")
		if err == nil && time.Since(retired) > retireEvery {
			retired, err = time.Now(), retireTranscripts(service)
		}
		if err != nil && ctx.Err() == nil && err.Error() != lastFailure {
			lastFailure = err.Error()
			log.Printf("cannot count tokens: %v", err)
		}
	}
}

func retireTranscripts(service *delivery.Service) error {
	agents, err := team.List(service.DB, "")
	if err != nil {
		return fmt.Errorf("list the agents: %w", err)
	}
	current := map[string]bool{}
	for _, a := range agents {
		current[a.Session.ID] = true
	}
	return usage.Retire(service.DB, service.Now(), current)
}
