package delivery

import (
	"context"
	"errors"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/platform/watch"
	"handoff/internal/terminal"
)

// Why a client's keymap keeps keys from reaching it.
const (
	errNoSubmitKey heldError = "its keymap submits a prompt by no key that handoff can press; " +
		"bind Enter, a function key or a Ctrl or Alt key to that"
	errNotSubmitted heldError = "the key that should submit a prompt did not, so the typed text was taken out again; " +
		"check its client's keymap"
)

// submitKey returns what to send to submit a prompt, by the session's own keymap.
func (g guard) submitKey() (string, error) {
	for _, binding := range client.SubmitKeys(g.client, g.agent.Session) {
		if key := terminal.Chord(binding); key != "" {
			return key, nil
		}
	}
	return "", errNoSubmitKey
}

// submit sends a line that was pasted, and sees that it leaves the input. A key that comes right after a paste can be
// taken for part of it, so the key gets a second try. A line that stays even then is erased.
func (g guard) submit(ctx context.Context, line string) error {
	key, err := g.submitKey()
	if err != nil {
		return err
	}
	if err := g.enter(ctx, line, nil); err != nil {
		return err
	}
	view, stays := g.stays(ctx, line)
	if !stays {
		return nil
	}
	if err := g.term.PressIfUnchanged(ctx, g.agent.Pane, view, key); err != nil {
		return asHeld(err)
	}
	if view, stays = g.stays(ctx, line); !stays {
		return nil
	}
	if err := g.erase(ctx, view, line); err != nil {
		return err
	}
	return errNotSubmitted
}

// stays reports whether the input still holds the line, and nothing else, when the client has had time to take it.
func (g guard) stays(ctx context.Context, line string) (terminal.View, bool) {
	deadline := time.Now().Add(drawTime)
	for pause := 100 * time.Millisecond; watch.Pause(ctx, pause) == nil; pause = min(2*pause, 500*time.Millisecond) {
		view, err := g.look(ctx)
		if err != nil || !g.holds(view, line) {
			break
		}
		if time.Now().After(deadline) {
			return view, true
		}
	}
	return terminal.View{}, false
}

// erase empties an input that was just seen to hold our line alone, and gives the client time to show that.
// It also deletes the line breaks that keys meant to submit may have added.
func (g guard) erase(ctx context.Context, seen terminal.View, line string) error {
	const mostLineBreaks = 4
	keys := strings.Repeat(terminal.Backspace, len(line)+mostLineBreaks)
	if !seen.Row(seen.CursorY).From(seen.CursorX).Blank() {
		keys += strings.Repeat(terminal.Delete, len(line)+mostLineBreaks)
	}
	if err := g.term.PressIfUnchanged(ctx, g.agent.Pane, seen, keys); err != nil {
		return asHeld(err)
	}
	for deadline := time.Now().Add(drawTime); time.Now().Before(deadline); {
		if err := watch.Pause(ctx, soon); err != nil {
			return err
		}
		if _, err := g.lookAtEmptyInput(ctx); !errors.Is(err, errDraft) {
			break
		}
	}
	return nil
}
