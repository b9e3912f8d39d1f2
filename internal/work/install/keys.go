package install

import (
	"context"

	"handoff/internal/terminal/tmux"
)

// UnbindKeys takes our keys out of the user's tmux server, which would keep them until it ends.
func (m Machine) UnbindKeys(ctx context.Context) error {
	server := tmux.Server{Env: m.Env}
	if _, err := server.Program(); err != nil {
		return nil //nolint:nilerr // Without tmux there are no keys.
	}
	return server.UnbindKeys(ctx)
}
