package notify

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
)

// findEvents lists the lasting events that hold now, and those among the mail that has changed since the last call.
func (n *notifier) findEvents(ctx context.Context, agents []*team.Agent, settings settingsOf, now time.Time) (*findings, error) {
	found := &findings{}
	if err := n.findHalts(found, now); err != nil {
		return nil, err
	}
	for _, a := range agents {
		if isOnTask(a) {
			continue
		}
		if e, ok := dialogEvent(a, now); ok && n.isDialogOpen(ctx, a, e) {
			found.add(e)
		}
		if e, ok := limitEvent(a, &n.told, now); ok {
			found.add(e)
		}
	}
	if err := n.findStaleBoxes(found, agents, settings, now); err != nil {
		return nil, err
	}
	receipts, err := mail.AwaitingReceipts(n.DB)
	if err != nil {
		return nil, err
	}
	for _, pending := range receipts {
		found.addStaleHost(pending, settings(pending.Scope).StaleAfter(), now)
	}
	lastTaskEvent, err := n.findTaskEvents(found, now)
	if err != nil {
		return nil, err
	}
	if err := n.findMail(found, agents, now); err != nil {
		return nil, err
	}
	n.told.TaskEvent = lastTaskEvent
	return found, nil
}

// isOnTask reports whether an agent works on a task or reviews one. The task's own events then say what needs the person.
func isOnTask(a *team.Agent) bool { return a.Session.Duty.Task != "" }

func isNameOnTask(agents []*team.Agent, scope, name string) bool {
	return slices.ContainsFunc(agents, func(a *team.Agent) bool { return isOnTask(a) && team.Same(a.Scope, scope) && team.Same(a.Name, name) })
}

func (n *notifier) findHalts(found *findings, now time.Time) error {
	scopes, err := team.Scopes(n.DB)
	if err != nil {
		return err
	}
	for _, scope := range scopes {
		info, err := os.Lstat(n.Home.HaltFile(scope.Name))
		if err != nil {
			continue
		}
		e := haltEvent(scope.Name, n.Home.Halted(scope.Name))
		if n.told.has(e.key) || isHaltWritten(info.Size(), info.ModTime(), now) {
			found.add(e)
		} else {
			found.dueSoon = true
		}
	}
	return nil
}

// isDialogOpen looks at the agent again before the person is first told, since no hook says that a dialog was answered.
func (n *notifier) isDialogOpen(ctx context.Context, a *team.Agent, e event) bool {
	if n.told.has(e.key) {
		return true
	}
	observed, err := n.Observe(ctx, a)
	return err == nil && observed.Since.Equal(a.Since)
}

func (n *notifier) findStaleBoxes(found *findings, agents []*team.Agent, settings settingsOf, now time.Time) error {
	boxes, err := mail.OpenBoxes(n.DB)
	if err != nil {
		return err
	}
	for _, box := range boxes {
		staleAfter := settings(box.Scope).StaleAfter()
		if team.Same(box.Name, team.User) || staleAfter <= 0 || isNameOnTask(agents, box.Scope, box.Name) {
			continue
		}
		stale, err := box.Stale(n.DB, staleAfter, now)
		if err != nil {
			return err
		}
		staleByNextRound, err := box.Stale(n.DB, max(1, staleAfter-idleInterval), now)
		if err != nil {
			return err
		}
		if staleByNextRound > stale {
			found.dueSoon = true
		}
		if stale == 0 {
			continue
		}
		// The person knows that a halt holds all mail, so it starts no such event. Nor does it end one.
		if e := staleBoxEvent(box, stale, staleAfter); n.StopReason(box.Scope) == "" || n.told.has(e.key) {
			found.add(e)
		}
	}
	return nil
}

func (n *notifier) findMail(found *findings, agents []*team.Agent, now time.Time) error {
	latest, err := mail.Rev(n.DB)
	if err != nil {
		return err
	}
	n.told.limitLookBack(latest, !n.hasReadMail)
	n.hasReadMail = true
	changed, err := mail.ChangedSince(n.DB, "", n.told.Rev)
	if err != nil {
		return err
	}
	for _, m := range changed {
		n.told.Rev = m.Rev
		e, ok := mailEvent(m, now)
		if !ok || n.told.has(e.key) {
			continue
		}
		if e.text == "" {
			if mail.LoadBodies(n.DB, m) != nil || n.isRedundant(m) {
				continue
			}
			e.text = m.Body
		}
		if e.kind == "mail" && m.Owed && isNameOnTask(agents, m.Scope, m.From) {
			e.kind, e.title, e.command = "asks", m.From+" asks", "handoff reply "+m.ID+" '…'"
		}
		found.add(e)
	}
	return nil
}

// isRedundant reports whether a message only repeats something that has a notification of its own.
// If the other message cannot be read, the person is told twice rather than not at all.
func (n *notifier) isRedundant(m *mail.Message) bool {
	if m.Type == mail.TypeApproval {
		// The person's copy of an approval is caused by the author's.
		cause, _ := mail.Get(n.DB, m.Cause)
		return cause != nil && cause.Type == mail.TypeApproval && cause.From == m.From
	}
	if m.From != team.System {
		return false
	}
	if reason := n.Home.Halted(m.Scope); reason != "" && strings.Contains(m.Body, reason) {
		return true
	}
	subject, _ := mail.Get(n.DB, m.ReplyTo)
	if subject == nil {
		return false
	}
	return subject.State == mail.Dead || delivery.WasToldOfLimit(subject)
}
