package delivery

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/mail"
	"handoff/internal/screen"
	"handoff/internal/store"
	"handoff/internal/team"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
	"handoff/internal/wake"
)

const dialogOpen = "dialog open"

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
	case p.TakesCommands():
		return view, errShell
	}
	switch activity := g.client.Read(view.Screen, g.agent.Session).Activity; {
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
	}
	return view, nil
}

// paste records text and pastes it, if the pane is still as it was seen.
func (g guard) paste(ctx context.Context, o *Office, seen terminal.View, text string, ids []string) error {
	if err := o.noteTyped(g.agent, text, ids); err != nil {
		return err
	}
	err := g.term.Paste(ctx, g.agent.Pane, seen, text)
	if errors.Is(err, terminal.ErrChanged) {
		return cmp.Or(o.noteTyped(g.agent, "", nil), refused(err))
	}
	return refused(err)
}

// enter presses Enter once, when the input holds text and nothing else. before runs just ahead of the key.
func (g guard) enter(ctx context.Context, text string, before func() error) error {
	settle := g.client.Traits().Settle
	for deadline := time.Now().Add(drawTime + settle); ; {
		view, err := g.look(ctx)
		if err != nil {
			return err
		}
		pause := 20 * time.Millisecond
		switch holds := g.client.Holds(view.Screen, text); {
		case holds && settle > 0:
			pause, settle = settle, 0
		case holds:
			if err := before(); err != nil {
				return err
			}
			return refused(g.term.Enter(ctx, g.agent.Pane, view))
		case time.Now().After(deadline):
			return errNotShown
		}
		if err := wake.Pause(ctx, pause); err != nil {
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

// typeRing types a ring into an idle agent's empty input, or submits the last one if that still stands there alone.
func (o *Office) typeRing(ctx context.Context, a *team.Agent, c client.Client, line string) error {
	if a.State == team.Busy {
		return errBusy
	}
	g := newGuard(a, c)
	view, err := g.look(ctx)
	switch {
	case err != nil:
		return err
	case a.Ring.Typed != "" && c.Holds(view.Screen, a.Ring.Typed):
		line = a.Ring.Typed
	case !c.Read(view.Screen, a.Session).Empty:
		return errDraft
	case a.Ring.Typed != "" && a.Ring.TypedAt.After(a.Ring.At) && a.Ring.TypedAt.After(a.Ring.Answered) && since(a.Ring.TypedAt) < lateTime:
		return errNotShown // a second paste would join the first, once that is drawn
	default:
		if err := g.paste(ctx, o, view, line, nil); err != nil {
			return err
		}
	}
	return g.enter(ctx, line, func() error { return nil })
}

// noteTyped records text before it is typed, so that a courier that dies before Enter can be followed by one that finishes.
func (o *Office) noteTyped(a *team.Agent, text string, ids []string) error {
	_, err := o.Update(a.Key(), func(_ store.Q, a *team.Agent) error {
		a.Ring.Typed, a.Ring.TypedAt, a.Ring.Pasted = text, time.Now(), ids
		a.Turn.Unfinished = a.Turn.Unfinished || ids != nil
		return nil
	})
	return err
}

// paste gives a client without hooks the mail itself. There is no proof, so nothing is pasted twice and Enter is pressed once.
func (o *Office) paste(ctx context.Context, a *team.Agent, c client.Client, count mail.Count) error {
	if count.Loud == 0 && a.Ring.Pasted == nil || count.Sent > 0 || o.barred(a) != "" {
		return nil
	}
	g := newGuard(a, c)
	view, err := g.look(ctx)
	if err != nil {
		return err
	}
	// By now a chip could stand for a paste of the person's, so our own last word must show.
	if words := strings.Fields(a.Ring.Typed); a.Ring.Pasted != nil && c.Holds(view.Screen, a.Ring.Typed) &&
		strings.Contains(screen.Squeeze(view.String()), words[len(words)-1]) {
		return o.submitPaste(ctx, g, a.Ring.Typed, a.Ring.Pasted)
	}
	if empty := c.Read(view.Screen, a.Session).Empty; !empty && a.Ring.Pasted != nil {
		return errStuck
	} else if !empty {
		return errNotReady
	}
	if count.Loud == 0 {
		return o.noteTyped(a, "", nil) // the person sent or removed our paste
	}
	if halted, err := o.burns(ctx, a); halted || err != nil {
		return err
	}
	if err := wake.Pause(ctx, stillTime); err != nil {
		return err
	}
	again, err := g.look(ctx)
	if err != nil || again.String() != view.String() {
		return cmp.Or[error](err, errNotReady)
	}
	waiting, err := Box(a).In(o.DB, mail.Queued, 1)
	if err != nil || len(waiting) == 0 {
		return err
	}
	parcel, err := mail.Pack(o.DB, waiting, mail.MaxHandover)
	briefing := ""
	if err == nil && a.Ring.At.IsZero() { // the first paste to this process
		briefing, err = Briefing(o.DB, a)
	}
	if err != nil {
		return err
	}
	text, ids := parcel.Typed(briefing, o.Settings(a.Scope).Agents[a.Session.Given].OneLine), []string{waiting[0].ID}
	if err := g.paste(ctx, o, again, text, ids); err != nil {
		return err
	}
	return o.submitPaste(ctx, g, text, ids)
}

func (o *Office) submitPaste(ctx context.Context, g guard, text string, ids []string) error {
	_, err := o.Update(g.agent.Key(), func(tx store.Q, a *team.Agent) error {
		for _, id := range ids {
			m, err := mail.Get(tx, id)
			if err == nil && m != nil && m.State == mail.Queued {
				a.Cause, err = m.ID, mail.Move(tx, mail.Pasted, m)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err = g.enter(ctx, text, func() error { return o.noteTyped(g.agent, "", nil) }); err != nil {
		return cmp.Or(o.noteTyped(g.agent, text, ids), err)
	}
	return o.noteRing(g.agent, time.Now(), 0)
}
