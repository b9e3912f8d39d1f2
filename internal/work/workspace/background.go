package workspace

import (
	"context"
	"fmt"

	"handoff/internal/core/team"
)

// StopBackground ends a conversation that its client's daemon would keep running without a pane. It can be resumed.
func StopBackground(ctx context.Context, a *team.Agent) error {
	if !a.Session.Background {
		return nil
	}
	if err := a.Process.Terminate(); err != nil {
		return fmt.Errorf("end the background session of %s: %w", a.Name, err)
	}
	outwait(ctx, a.Process)
	return nil
}
