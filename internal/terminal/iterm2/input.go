package iterm2

import (
	"context"
	"fmt"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/screen"
	"handoff/internal/terminal"
)

// comparedRows is how many of a screen's last rows must stay as it was seen. A client's input and its footer fit in it.
const comparedRows = 10

// look returns a pane's state and its text.
func (app App) look(ctx context.Context, p terminal.Pane) (paneState, string, error) {
	out, err := app.run(ctx, "look", p.ID)
	if err != nil {
		return paneState{}, "", err
	}
	head, text, _ := strings.Cut(out, "\n")
	state, ok := parsePaneState(head)
	if !ok {
		return paneState{}, text, fmt.Errorf("iTerm2 described pane %s as %q", p.ID, head)
	}
	return state, text, nil
}

// Look implements terminal.Terminal. iTerm2 tells no script when a key was pressed, so the pane that has the keyboard counts as attended.
func (app App) Look(ctx context.Context, p terminal.Pane) (terminal.View, error) {
	state, text, err := app.look(ctx, p)
	if err != nil {
		return terminal.View{}, err
	}
	view := terminal.View{Screen: screen.FromText(text, state.Height), TTY: state.tty, Command: state.Command}
	view.Attended = state.Active && state.inFront
	view.Title = state.Title
	return view, nil
}

// Paste implements terminal.Terminal. iTerm2 writes as if typed, so this adds the codes of a bracketed paste.
func (app App) Paste(ctx context.Context, p terminal.Pane, seen terminal.View, text string) error {
	return app.PressIfUnchanged(ctx, p, seen, "\x1b[200~"+plain.Text(text)+"\x1b[201~")
}

// PressIfUnchanged implements terminal.Terminal. It looks at the pane once more.
// The script then checks that no person has come to the pane, in the same step as it writes.
func (app App) PressIfUnchanged(ctx context.Context, p terminal.Pane, seen terminal.View, keys string) error {
	now, err := app.Look(ctx, p)
	if err != nil {
		return err
	}
	if now.TTY != seen.TTY || now.Command != seen.Command || now.Foot(comparedRows) != seen.Foot(comparedRows) {
		return terminal.ErrChanged
	}
	_, err = app.run(ctx, "offer", p.ID, keys)
	return err
}

// Read implements terminal.Terminal. How much history comes is up to iTerm2.
func (app App) Read(ctx context.Context, p terminal.Pane, _ int) (string, error) {
	_, text, err := app.look(ctx, p)
	return text, err
}

// Type implements terminal.Terminal.
func (app App) Type(ctx context.Context, p terminal.Pane, text string) error {
	_, err := app.run(ctx, "write", p.ID, text)
	return err
}

// Press implements terminal.Terminal. It presses none if it does not know them all.
func (app App) Press(ctx context.Context, p terminal.Pane, keys ...string) error {
	codes := make([]string, len(keys))
	for i, key := range keys {
		codes[i] = terminal.Code(key)
		if codes[i] == "" {
			return fault.Refuse("iTerm2 cannot be sent the key %q", key).
				WithHint("see the names in `handoff bridge keys --help`, or send text with `handoff bridge type`")
		}
	}
	for _, code := range codes {
		if err := app.Type(ctx, p, code); err != nil {
			return err
		}
	}
	return nil
}
