package delivery

import (
	"cmp"
	"context"
	"errors"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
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
	errNotReady     heldError = "its screen shows no empty prompt"
	errStuck        heldError = "the last paste is unsent in its input line: send or remove it, and if this client takes lines one by one set its oneLine"
	errNotShown     heldError = "the typed text does not stand alone in its input line"
)

// A paste is given drawTime to show, and lateTime before it counts as lost. A hookless client's screen must stay as it is for stillTime.
const (
	drawTime  = 3 * time.Second
	lateTime  = 15 * time.Second
	stillTime = 400 * time.Millisecond
)

// guard is the typing guard for one agent. It fails closed: whatever it cannot see or prove is a reason to wait.
type guard struct {
	agent  *team.Agent
	client client.Client
	term   terminal.Terminal
}

func newGuard(a *team.Agent, c client.Client) guard {
	return guard{agent: a, client: c, term: terminals.Of(a.Pane, a.Session.Env)}
}

// look returns the pane if the agent's own process has it, and no person or mode does.
func (g guard) look(ctx context.Context) (terminal.View, error) {
	if g.term == nil {
		return terminal.View{}, errNoPane
	}
	view, err := g.term.Look(ctx, g.agent.Pane)
	p, alive := g.agent.Process.Info()
	switch {
	case err != nil:
		return view, heldError(err.Error())
	case !alive || !p.On(view.TTY):
		return view, errNoPane
	case !p.HasTerminal(view.TTY):
		return view, errNotInFront
	case p.IsInteractiveShell():
		return view, errShell
	}
	switch activity := g.client.ReadScreen(view.Screen, g.agent.Session).Activity; {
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

// paste records text and pastes it, if the input is then still empty.
func (g guard) paste(ctx context.Context, o *Service, text string, ids []string) error {
	if _, err := g.submitKey(); err != nil {
		return err
	}
	if err := o.noteTyped(g.agent, text, ids); err != nil {
		return err
	}
	// The record may have waited long for the store, and an input is also empty just after its prompt was sent.
	now, err := g.atRest(ctx)
	if err == nil {
		if err = g.term.Paste(ctx, g.agent.Pane, now, text); !errors.Is(err, terminal.ErrChanged) {
			return refused(err)
		}
	}
	return cmp.Or(o.noteTyped(g.agent, "", nil), refused(err))
}

// enter presses the key that submits once, when the input holds text and nothing else. before runs just ahead of the key.
func (g guard) enter(ctx context.Context, text string, before func() error) error {
	key, err := g.submitKey()
	if err != nil {
		return err
	}
	settle := g.client.Traits().PasteSettle
	for began, deadline := time.Now(), time.Now().Add(drawTime+settle); ; {
		view, err := g.look(ctx)
		pause := 20 * time.Millisecond
		// Mail is pasted only once, and its chip is known for ours only while we watch. So a slow client is waited for.
		patient := g.client.Traits().Hookless && since(began) < lateTime && !view.Attended
		switch holds := err == nil && g.client.InputHolds(view.Screen, text); {
		case patient && (errors.Is(err, errDialog) || err == nil && !holds && g.client.ReadScreen(view.Screen, g.agent.Session).Empty):
			deadline = time.Now().Add(drawTime + settle)
		case errors.Is(err, errUnknown) && time.Now().Before(deadline): // A client that is drawing shows half a screen.
		case err != nil:
			return err
		case holds && settle > 0:
			pause, settle = settle, 0
		case holds:
			if err := before(); err != nil {
				return err
			}
			if err := g.term.PressIfUnchanged(ctx, g.agent.Pane, view, key); !patient || !errors.Is(err, terminal.ErrChanged) {
				return refused(err)
			}
		case time.Now().After(deadline):
			return errNotShown
		}
		if err := watch.Pause(ctx, pause); err != nil {
			return err
		}
	}
}

func refused(err error) error {
	if err != nil {
		return heldError(err.Error())
	}
	return nil
}

// typeRing types a ring into an idle agent's empty input, or submits an earlier one that stands there alone.
func (o *Service) typeRing(ctx context.Context, a *team.Agent, c client.Client, line string) error {
	if a.State == team.Busy {
		return errBusy
	}
	g := newGuard(a, c)
	view, err := g.look(ctx)
	if err != nil {
		return err
	}
	switch standing := g.standingRing(view); {
	case standing != "":
		line = standing
	case !c.ReadScreen(view.Screen, a.Session).Empty:
		return errDraft
	case a.Ring.Typed != "" && a.Ring.TypedAt.After(a.Ring.At) && a.Ring.TypedAt.After(a.Ring.Answered) && since(a.Ring.TypedAt) < lateTime:
		return errNotShown // a second paste would join the first, once that is drawn
	default:
		if err := g.paste(ctx, o, line, nil); err != nil {
			return err
		}
	}
	err = g.submit(ctx, line)
	if errors.Is(err, errNotSubmitted) { // It was erased.
		if err := o.noteTyped(a, "", nil); err != nil {
			return err
		}
	}
	return err
}

// noteTyped records text before it is typed, so that a courier that dies before Enter can be followed by one that finishes.
func (o *Service) noteTyped(a *team.Agent, text string, ids []string) error {
	_, err := o.Update(a.Key(), func(_ store.Q, a *team.Agent) error {
		a.Ring.Typed, a.Ring.TypedAt, a.Ring.Pasted = text, time.Now(), ids
		a.Turn.Unfinished = a.Turn.Unfinished || ids != nil
		return nil
	})
	return err
}

// CheckIdle says why an agent's pane may not be disturbed, as the typing guard sees it. Its input line must be empty.
func CheckIdle(ctx context.Context, a *team.Agent) error {
	shown := *a
	shown.Process = a.PaneProcess() // No key is sent, so it does not matter which conversation the pane shows.
	_, err := newGuard(&shown, clients.Named(a.Client)).atRest(ctx)
	return err
}

func (g guard) atRest(ctx context.Context) (terminal.View, error) {
	view, err := g.look(ctx)
	if err == nil && !g.client.ReadScreen(view.Screen, g.agent.Session).Empty {
		err = errDraft
	}
	return view, err
}

// Submit types one line into an agent's empty input and submits it, under the typing guard.
func Submit(ctx context.Context, a *team.Agent, line string) error {
	g := newGuard(a, clients.Named(a.Client))
	if _, err := g.submitKey(); err != nil {
		return err
	}
	view, err := g.atRest(ctx)
	if err != nil {
		return err
	}
	if err := g.term.Paste(ctx, a.Pane, view, line); err != nil {
		return err
	}
	if g.client.Traits().Hookless { // A program that takes lines may leave them on its screen.
		return g.enter(ctx, line, func() error { return nil })
	}
	return g.submit(ctx, line)
}
