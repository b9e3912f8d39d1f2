package workspace

import (
	"context"
	"errors"
	"slices"

	"handoff/internal/terminal"
)

// undoStack holds the steps that take back what a command has done so far.
type undoStack []func() error

func (u *undoStack) push(step func() error) { *u = append(*u, step) }

// pushClose adds the closing of a pane, if one was opened.
func (u *undoStack) pushClose(ctx context.Context, term terminal.Terminal, pane terminal.Pane) {
	if pane.ID == "" {
		return
	}
	u.push(func() error { return closePane(context.WithoutCancel(ctx), term, pane) })
}

// rollBack runs all the steps, the last first, and returns the cause of the rollback with their failures.
func (u *undoStack) rollBack(cause error) error {
	for _, step := range slices.Backward(*u) {
		cause = errors.Join(cause, step())
	}
	return cause
}

// closePane closes a pane. One that has gone already is no failure.
func closePane(ctx context.Context, term terminal.Terminal, pane terminal.Pane) error {
	if err := term.Close(ctx, pane); !errors.Is(err, terminal.ErrPaneGone) {
		return err
	}
	return nil
}
