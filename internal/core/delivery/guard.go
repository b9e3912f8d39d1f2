package delivery

import (
	"context"
	"errors"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
)

const dialogOpen = "dialog open"

// UnknownScreen is why an agent gets no keys while its screen shows neither its input nor a dialog that we know.
const UnknownScreen = "its screen is unknown to handoff, so nothing is typed there"

// Why the typing guard lets no key out.
const (
	errDialog       heldError = dialogOpen
	errBusy         heldError = "busy"
	errNoPane       heldError = "it has no pane that is proved to be its own"
	errNotInFront   heldError = "another program has its terminal"
	errShell        heldError = "a shell has its terminal"
	errCopyMode     heldError = "its pane is in copy mode"
	errSynchronized heldError = "its panes are synchronized"
	errAttended     heldError = "a person is typing in its pane"
	errDraft        heldError = "its input line holds a draft"
	errUnknown      heldError = UnknownScreen
	errNotShown     heldError = "the typed text does not stand alone in its input line"
)

// A paste is given drawTime to show, and lateTime before it counts as lost.
const (
	drawTime = 3 * time.Second
	lateTime = 15 * time.Second
)

// guard is the typing guard for one agent. It fails closed: whatever it cannot see or prove is a reason to wait.
// It is no pure rule, since it must look at the screen again just before each key.
type guard struct {
	agent  *team.Agent
	client client.Client
	term   terminal.Terminal // nil if the agent has no pane
	// checkProcess says why the agent's process would not get the keys of the terminal at this path.
	checkProcess func(tty string) error
	// record stores what text of ours may stand in the input, and the ids of the mail in it. Only the courier's guard has it.
	record func(text string, ids []string) error
}

func newGuard(a *team.Agent, c client.Client) guard {
	return guard{
		agent:        a,
		client:       c,
		term:         terminals.Of(a.Pane, a.Session.Env),
		checkProcess: func(tty string) error { return checkForeground(a.Process, tty) },
	}
}

// newGuard returns a guard that records text before it types it, so that a courier that dies before Enter can be
// followed by one that finishes.
func (s *Service) newGuard(a *team.Agent, c client.Client) guard {
	g := newGuard(a, c)
	g.record = func(text string, ids []string) error {
		return s.updateAgent(a.Key(), func(a *team.Agent) {
			a.Ring.Typed, a.Ring.TypedAt, a.Ring.Pasted = text, s.Now(), ids
			a.Turn.Unfinished = a.Turn.Unfinished || ids != nil
		})
	}
	return g
}

// forget records that no text of ours stands in the input.
func (g guard) forget() error { return g.record("", nil) }

func checkForeground(process proc.ID, tty string) error {
	p, alive := process.Info()
	switch {
	case !alive || !p.On(tty):
		return errNoPane
	case !p.HasTerminal(tty):
		return errNotInFront
	case p.IsInteractiveShell():
		return errShell
	}
	return nil
}

// look returns the pane if the agent's own process has it, and no person, mode or dialog does.
func (g guard) look(ctx context.Context) (terminal.View, error) {
	if g.term == nil {
		return terminal.View{}, errNoPane
	}
	view, err := g.term.Look(ctx, g.agent.Pane)
	if err != nil {
		return view, asHeld(err)
	}
	if err := g.checkProcess(view.TTY); err != nil {
		return view, err
	}
	activity := g.client.ReadScreen(view.Screen, g.agent.Session).Activity
	switch {
	case activity == client.Asking:
		return view, errDialog
	case activity == client.Working && !g.client.Traits().Hookless:
		return view, errBusy
	case view.InMode:
		return view, errCopyMode
	case view.Synchronized:
		return view, errSynchronized
	case view.Attended:
		return view, errAttended
	case activity == client.Unknown:
		return view, errUnknown
	}
	return view, nil
}

// lookAtEmptyInput is look, and also demands that nothing stands in the input.
func (g guard) lookAtEmptyInput(ctx context.Context) (terminal.View, error) {
	view, err := g.look(ctx)
	if err != nil {
		return view, err
	}
	if !g.isEmpty(view) {
		return view, errDraft
	}
	return view, nil
}

func (g guard) isEmpty(view terminal.View) bool {
	return g.client.ReadScreen(view.Screen, g.agent.Session).Empty
}

// holds reports whether the input holds the text and nothing else.
func (g guard) holds(view terminal.View, text string) bool {
	return g.client.InputHolds(view.Screen, text)
}

// paste records text and pastes it, if the input is then still empty.
func (g guard) paste(ctx context.Context, text string, ids []string) error {
	if _, err := g.submitKey(); err != nil {
		return err
	}
	if err := g.record(text, ids); err != nil {
		return err
	}
	// The record may have waited long for the store, so the screen is read again.
	view, refusal := g.lookAtEmptyInput(ctx)
	if refusal == nil {
		refusal = g.term.Paste(ctx, g.agent.Pane, view, text)
		if !errors.Is(refusal, terminal.ErrChanged) {
			return asHeld(refusal) // After any other failure the text may have gone out, so its record stays.
		}
	}
	if err := g.forget(); err != nil {
		return err
	}
	return asHeld(refusal)
}

// enter presses the key that submits, once, when the input holds text and nothing else.
// beforeKey, if it is not nil, runs just ahead of the key.
func (g guard) enter(ctx context.Context, text string, beforeKey func() error) error {
	key, err := g.submitKey()
	if err != nil {
		return err
	}
	traits := g.client.Traits()
	settle := traits.PasteSettle
	began := time.Now()
	deadline := began.Add(drawTime + settle)
	for {
		view, refusal := g.look(ctx)
		shown := refusal == nil && g.holds(view, text)
		notYetDrawn := refusal == nil && !shown && g.isEmpty(view)
		looksSlow := notYetDrawn || errors.Is(refusal, errDialog)
		// Mail is pasted only once, and a "[Pasted …]" label is known to be ours only while we watch. So a slow client is waited for.
		patient := traits.Hookless && time.Since(began) < lateTime && !view.Attended
		pause := 20 * time.Millisecond
		switch {
		case patient && looksSlow:
			deadline = time.Now().Add(drawTime + settle)
		case errors.Is(refusal, errUnknown) && time.Now().Before(deadline):
			// A client that is drawing shows half a screen.
		case refusal != nil:
			return refusal
		case shown && settle > 0:
			pause, settle = settle, 0
		case shown:
			if beforeKey != nil {
				if err := beforeKey(); err != nil {
					return err
				}
			}
			err := g.term.PressIfUnchanged(ctx, g.agent.Pane, view, key)
			tryAgain := patient && errors.Is(err, terminal.ErrChanged)
			if !tryAgain {
				return asHeld(err)
			}
		case time.Now().After(deadline):
			return errNotShown
		}
		if err := watch.Pause(ctx, pause); err != nil {
			return err
		}
	}
}

// asHeld turns a terminal's failure into a reason to wait.
func asHeld(err error) error {
	if err == nil {
		return nil
	}
	return heldError(err.Error())
}

// CheckIdle says why an agent's pane may not be disturbed, as the typing guard sees it. Its input line must be empty.
func CheckIdle(ctx context.Context, a *team.Agent) error {
	shown := *a
	shown.Process = a.PaneProcess() // No key is sent, so it does not matter which conversation the pane shows.
	return newGuard(&shown, clients.Named(a.Client)).checkIdle(ctx)
}

// checkIdle gives an unknown screen time to be drawn again, since a pane that opens beside it changes its size.
func (g guard) checkIdle(ctx context.Context) error {
	deadline := time.Now().Add(drawTime)
	for {
		_, refusal := g.lookAtEmptyInput(ctx)
		if !errors.Is(refusal, errUnknown) || time.Now().After(deadline) {
			return refusal
		}
		if err := watch.Pause(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

// IsDialog reports whether CheckIdle refused because of an open dialog, such as the one that a usage limit leaves.
func IsDialog(err error) bool { return errors.Is(err, errDialog) }

// Submit types one line into an agent's empty input and submits it, under the typing guard.
func Submit(ctx context.Context, a *team.Agent, line string) error {
	g := newGuard(a, clients.Named(a.Client))
	if _, err := g.submitKey(); err != nil {
		return err
	}
	view, err := g.lookAtEmptyInput(ctx)
	if err != nil {
		return err
	}
	if err := g.term.Paste(ctx, a.Pane, view, line); err != nil {
		return err
	}
	if g.client.Traits().Hookless {
		return g.enter(ctx, line, nil) // A program that takes lines may leave them on its screen.
	}
	return g.submit(ctx, line)
}
