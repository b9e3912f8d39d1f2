package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"handoff/internal/delivery"
	"handoff/internal/plain"
	"handoff/internal/proc"
	"handoff/internal/wake"
)

// Kill ends the scope's panes if agreed says so, and returns what it has ended. The agents keep their names and mail.
func Kill(ctx context.Context, d *delivery.Desk, name string, agreed func(what string) error) (what string, err error) {
	s, err := existing(ctx, d, name)
	if err != nil {
		return "", err
	}
	server, inTmux := s.server()
	panes := plain.Count(len(s.panes), "pane")
	if what = fmt.Sprintf("the %s of scope %s", panes, s.scope.Name); inTmux {
		what = fmt.Sprintf("the session %s and its %s", s.name, panes)
	}
	if err := agreed(what); err != nil {
		return "", err
	}
	if inTmux {
		err = server.KillSession(ctx, s.name)
	} else {
		for _, p := range s.panes {
			err = errors.Join(err, s.term.Close(ctx, p.Pane))
		}
	}
	for _, a := range s.agents {
		if err == nil && slices.ContainsFunc(s.panes, is(a.Pane)) {
			outwait(ctx, a.Process)
		}
	}
	return what, err
}

// endTime is how long a client is given to end by itself once its pane has closed.
const endTime = 10 * time.Second

// outwait waits for a process to end, and reports whether it has.
func outwait(ctx context.Context, p proc.ID) bool {
	ctx, cancel := context.WithTimeout(ctx, endTime)
	defer cancel()
	for p.Alive() {
		if wake.Pause(ctx, 20*time.Millisecond) != nil {
			return false
		}
	}
	return true
}
