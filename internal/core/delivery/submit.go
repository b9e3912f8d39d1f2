package delivery

import (
	"context"
	"errors"
	"log"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/team"
	"handoff/internal/platform/screen"
	"handoff/internal/platform/watch"
	"handoff/internal/terminal"
)

// Why a client's keymap keeps keys from reaching it.
const (
	errNoSubmitKey  heldError = "its keymap submits a prompt by no key that handoff can press; bind Enter, a function key or a Ctrl or Alt key to that"
	errNotSubmitted heldError = "the key that should submit a prompt did not, so the typed text was taken out again; check its client's keymap"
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
	if err := g.enter(ctx, line, func() error { return nil }); err != nil {
		return err
	}
	view, stays := g.stays(ctx, line)
	if !stays {
		return nil
	}
	if err := g.term.PressIfUnchanged(ctx, g.agent.Pane, view, key); err != nil {
		return refused(err)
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
		if err != nil || !g.client.InputHolds(view.Screen, line) {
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
		return refused(err)
	}
	for deadline := time.Now().Add(drawTime); time.Now().Before(deadline); {
		if err := watch.Pause(ctx, soon); err != nil {
			return err
		}
		if _, err := g.atRest(ctx); !errors.Is(err, errDraft) {
			break
		}
	}
	return nil
}

// standingRing returns the ring that stands alone in the input, or "". Esc and a rewind put old ones back there.
func (g guard) standingRing(view terminal.View) string {
	for _, ring := range client.RingsIn(screen.Squeeze(view.String())) {
		if g.client.InputHolds(view.Screen, ring) {
			return ring
		}
	}
	return ""
}

// sweep erases a ring that was typed and is no longer needed, so that it cannot go out with the person's next prompt.
// It forgets the ring once the input is free of it.
func (o *Service) sweep(ctx context.Context, a *team.Agent, c client.Client) error {
	atRest := a.State == team.Idle || a.State == team.Limited
	if a.Ring.Typed == "" || !atRest || since(a.Ring.TypedAt) < drawTime {
		return nil
	}
	g := newGuard(a, c)
	view, err := g.look(ctx)
	if errors.Is(err, errNoPane) {
		return o.noteTyped(a, "", nil)
	}
	if err != nil {
		return nil //nolint:nilerr // What holds keys back now will pass, and the courier looks again.
	}
	if ring := g.standingRing(view); ring != "" {
		if g.erase(ctx, view, ring) != nil {
			return nil //nolint:nilerr // The pane changed just then, and the courier looks again.
		}
		log.Printf("%s: erased a ring that stood in its input", a.Address(""))
		return o.noteTyped(a, "", nil)
	}
	answered := a.Ring.Answered.After(a.Ring.TypedAt)
	lost := c.ReadScreen(view.Screen, a.Session).Empty && since(a.Ring.TypedAt) > lateTime
	if answered || lost {
		return o.noteTyped(a, "", nil)
	}
	return nil
}
