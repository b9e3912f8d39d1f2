package workspace

import (
	"context"
	"errors"
	"slices"

	"handoff/internal/terminal"
)

// undo is the steps that take back what has been done so far.
type undo []func() error

func (u *undo) add(step func() error) { *u = append(*u, step) }

func (u *undo) closes(ctx context.Context, term terminal.Terminal, pane terminal.Pane) {
	if pane.ID != "" {
		u.add(func() error {
			if err := term.Close(context.WithoutCancel(ctx), pane); !errors.Is(err, terminal.ErrPaneGone) {
				return err
			}
			return nil
		})
	}
}

func (u *undo) onFailure(err *error) {
	if *err == nil {
		return
	}
	for _, step := range slices.Backward(*u) {
		*err = errors.Join(*err, step())
	}
}
