package delivery

import (
	"context"
	"errors"
	"log"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/team"
	"handoff/internal/platform/screen"
	"handoff/internal/terminal"
)

// typeRing types a ring into an idle agent's empty input, or submits an earlier one that stands there alone.
func (g guard) typeRing(ctx context.Context, line string) error {
	if g.agent.State == team.Busy {
		return errBusy
	}
	view, err := g.look(ctx)
	if err != nil {
		return err
	}
	switch standing := g.standingRing(view); {
	case standing != "":
		line = standing
	case !g.isEmpty(view):
		return errDraft
	case mayStillBeDrawn(g.agent.Ring, time.Now()):
		return errNotShown // A second paste would join the first, once that is drawn.
	default:
		if err := g.paste(ctx, line, nil); err != nil {
			return err
		}
	}
	err = g.submit(ctx, line)
	if errors.Is(err, errNotSubmitted) { // The line was erased.
		if err := g.forget(); err != nil {
			return err
		}
	}
	return err
}

// mayStillBeDrawn reports whether a ring was pasted a moment ago, and has been neither submitted nor heard.
func mayStillBeDrawn(ring team.Ring, now time.Time) bool {
	unsent := ring.Typed != "" && ring.TypedAt.After(ring.At) && ring.TypedAt.After(ring.Answered)
	return unsent && elapsed(ring.TypedAt, now) < lateTime
}

// standingRing returns the ring that stands alone in the input, or "". Esc and a rewind put old ones back there.
func (g guard) standingRing(view terminal.View) string {
	for _, ring := range client.RingsIn(screen.Squeeze(view.String())) {
		if g.holds(view, ring) {
			return ring
		}
	}
	return ""
}

// clearLeftoverRing erases a ring that was typed and is no longer needed, so that it cannot go out with the person's
// next prompt. It forgets the ring once the input is free of it.
func (g guard) clearLeftoverRing(ctx context.Context) error {
	a := g.agent
	if a.Ring.Typed == "" || !isResting(a) || elapsed(a.Ring.TypedAt, time.Now()) < drawTime {
		return nil
	}
	view, err := g.look(ctx)
	if errors.Is(err, errNoPane) {
		return g.forget()
	}
	if err != nil {
		return nil //nolint:nilerr // What holds keys back now will pass, and the courier looks again.
	}
	if ring := g.standingRing(view); ring != "" {
		if g.erase(ctx, view, ring) != nil {
			return nil //nolint:nilerr // The pane changed just then, and the courier looks again.
		}
		log.Printf("%s: erased a ring that stood in its input", a.Address(""))
		return g.forget()
	}
	answered := a.Ring.Answered.After(a.Ring.TypedAt)
	lost := g.isEmpty(view) && elapsed(a.Ring.TypedAt, time.Now()) > lateTime
	if answered || lost {
		return g.forget()
	}
	return nil
}
