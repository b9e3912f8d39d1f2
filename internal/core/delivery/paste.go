package delivery

import (
	"context"
	"fmt"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/screen"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
	"handoff/internal/terminal"
)

// Why a client without hooks gets no paste.
const (
	errNotReady heldError = "its screen shows no empty prompt"
	errStuck    heldError = "the last paste is unsent in its input line: send or remove it, " +
		"and if this client takes lines one by one set its oneLine"
)

// stillTime is how long the screen of a client without hooks must stay as it is before the client counts as idle.
const stillTime = 400 * time.Millisecond

// pasteMail gives a client without hooks the mail itself. There is no proof, so nothing is pasted twice and Enter is pressed once.
func (s *Service) pasteMail(ctx context.Context, a *team.Agent, c client.Client, count mail.Count) error {
	unsent := a.Ring.Pasted != nil
	hasWork := unsent || count.Waking > 0
	if !hasWork || count.Sent > 0 || s.barReason(a) != "" {
		return nil
	}
	g := s.newGuard(a, c)
	view, err := g.look(ctx)
	if err != nil {
		return err
	}
	if unsent && g.showsOwnPaste(view) {
		return s.submitPaste(ctx, g, a.Ring.Typed, a.Ring.Pasted)
	}
	switch empty := g.isEmpty(view); {
	case !empty && unsent:
		return errStuck
	case !empty:
		return errNotReady
	case count.Waking == 0:
		return g.forget() // The person has sent or removed our paste.
	}
	if halted, err := s.haltIfRungTooOften(ctx, a); halted || err != nil {
		return err
	}
	if err := g.checkStill(ctx, view); err != nil {
		return err
	}
	return s.pasteNext(ctx, g)
}

// showsOwnPaste reports whether the input holds the text that we last pasted. Clients fold a long paste into a
// "[Pasted …]" label, which may by now hide the person's text, so the last word of ours must be visible.
func (g guard) showsOwnPaste(view terminal.View) bool {
	text := g.agent.Ring.Typed
	words := strings.Fields(text)
	return g.holds(view, text) && strings.Contains(screen.Squeeze(view.String()), words[len(words)-1])
}

// checkStill waits for a moment, and demands that the screen is then still as it was.
func (g guard) checkStill(ctx context.Context, was terminal.View) error {
	if err := watch.Pause(ctx, stillTime); err != nil {
		return err
	}
	view, err := g.look(ctx)
	if err != nil {
		return err
	}
	if view.String() != was.String() {
		return errNotReady
	}
	return nil
}

// pasteNext pastes and submits the oldest queued message. The first paste to a process also has the briefing.
func (s *Service) pasteNext(ctx context.Context, g guard) error {
	a := g.agent
	queued, err := Box(a).In(s.DB, mail.Queued, 1)
	if err != nil || len(queued) == 0 {
		return err
	}
	batch, err := mail.Pack(s.DB, queued, mail.MaxHandover)
	if err != nil {
		return err
	}
	briefing := ""
	if a.Ring.At.IsZero() {
		if briefing, err = Briefing(s.DB, a); err != nil {
			return err
		}
	}
	text := batch.PasteText(briefing, s.Settings(a.Scope).Agents[a.Session.GivenName].OneLine)
	ids := []string{queued[0].ID}
	if err := g.paste(ctx, text, ids); err != nil {
		return err
	}
	return s.submitPaste(ctx, g, text, ids)
}

// submitPaste marks the mail as pasted, and then presses Enter. The text is forgotten just before the key,
// so that a courier that dies there is not followed by one that presses the key again.
func (s *Service) submitPaste(ctx context.Context, g guard, text string, ids []string) error {
	_, err := s.Update(g.agent.Key(), func(tx store.Q, a *team.Agent) error { return markPasted(tx, a, ids) })
	if err != nil {
		return err
	}
	if refusal := g.enter(ctx, text, g.forget); refusal != nil {
		if err := g.record(text, ids); err != nil {
			return err
		}
		return refusal
	}
	return s.noteRing(g.agent, s.Now(), 0)
}

func markPasted(tx store.Q, a *team.Agent, ids []string) error {
	for _, id := range ids {
		m, err := mail.Get(tx, id)
		if err != nil {
			return fmt.Errorf("look up message %s: %w", id, err)
		}
		if m == nil || m.State != mail.Queued {
			continue
		}
		a.Cause = m.ID
		if err := mail.Move(tx, mail.Pasted, m); err != nil {
			return err
		}
	}
	return nil
}
