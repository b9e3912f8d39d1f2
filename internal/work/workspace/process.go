package workspace

import (
	"context"
	"fmt"
	"slices"
	"time"

	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
)

// exitTimeout is how long a client is given to end by itself once its pane has closed.
const exitTimeout = 10 * time.Second

// waitForExit waits for a process to end, and reports whether it has.
func waitForExit(ctx context.Context, p proc.ID) bool {
	ctx, cancel := context.WithTimeout(ctx, exitTimeout)
	defer cancel()
	for p.Alive() {
		if watch.Pause(ctx, 20*time.Millisecond) != nil {
			return false
		}
	}
	return true
}

// StopBackground ends a conversation that its client's daemon would keep running without a pane. It can be resumed.
func StopBackground(ctx context.Context, a *team.Agent) error {
	if !a.Session.Background {
		return nil
	}
	if err := a.Process.Terminate(); err != nil {
		return fmt.Errorf("end the background session of %s: %w", a.Name, err)
	}
	waitForExit(ctx, a.Process)
	return nil
}

// waitForStragglers waits for the processes in dir that end a little after a client: its MCP servers, and a last hook.
// One of those may start another, so it looks up to three times. It does not wait for the unrelated processes.
func waitForStragglers(ctx context.Context, dir string, unrelated []proc.Info) {
	isUnrelated := func(p proc.Info) bool {
		return slices.ContainsFunc(unrelated, func(other proc.Info) bool { return other.ID == p.ID })
	}
	for range 3 {
		running, _ := proc.WorkingIn(ctx, dir) // Closing the lane reports it if they cannot be listed.
		stragglers := slices.DeleteFunc(running, isUnrelated)
		if len(stragglers) == 0 {
			return
		}
		for _, p := range stragglers {
			if !waitForExit(ctx, p.ID) {
				return
			}
		}
	}
}
