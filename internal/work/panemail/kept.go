package panemail

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
	"handoff/internal/terminal/tmux"
)

// keptBox is the mailbox in which mail for a pane's address waits until an agent is there.
type keptBox struct {
	address string
	box     mail.Box
}

const selectKeptBoxes = "SELECT target, scope, name FROM pane_boxes "

func scanKeptBox(rows *sql.Rows) (keptBox, error) {
	var k keptBox
	err := rows.Scan(&k.address, &k.box.Scope, &k.box.Name)
	return k, err
}

func keptBoxes(q store.Q) ([]keptBox, error) { return store.All(q, scanKeptBox, selectKeptBoxes) }

// keptBoxFor returns an empty box if no mail was ever kept for the address.
func keptBoxFor(q store.Q, address string) (mail.Box, error) {
	kept, err := store.First(q, scanKeptBox, selectKeptBoxes+"WHERE target = ?", address)
	return kept.box, err
}

// fileKey is an address as the old tool wrote it in the names of its files.
func fileKey(address string) string { return strings.NewReplacer(":", "_", ".", "_").Replace(address) }

// ensureKeptBox returns the box for an address. A new one is made in scopeName, or else in a scope named after the tmux session.
func ensureKeptBox(tx store.Q, address, scopeName string) (mail.Box, error) {
	box, err := keptBoxFor(tx, address)
	if err != nil || box.Name != "" {
		return box, err
	}
	session, _, _ := strings.Cut(address, ":")
	scope, err := team.EnsureScope(tx, cmp.Or(scopeName, team.SanitizeName(session)), "")
	if err != nil {
		return mail.Box{}, err
	}
	base := team.SanitizeName(fileKey(address))
	if team.CheckAgentName(base) != nil { // The name is reserved.
		base += "_"
	}
	// Two addresses may sanitize to one name, and then the later gets a number.
	name := base
	for n := 2; ; n++ {
		if _, err := tx.Exec("INSERT OR IGNORE INTO pane_boxes VALUES (?, ?, ?)", address, scope.Name, name); err != nil {
			return mail.Box{}, fmt.Errorf("make a mailbox for %s: %w", address, err)
		}
		if box, err := keptBoxFor(tx, address); err != nil || box.Name != "" {
			return box, err
		}
		name = fmt.Sprintf("%s-%d", base, n)
	}
}

// keptBoxesWithMail returns the boxes that hold queued mail.
func keptBoxesWithMail(q store.Q) ([]keptBox, error) {
	all, err := keptBoxes(q)
	if err != nil {
		return nil, err
	}
	var withMail []keptBox
	for _, kept := range all {
		count, err := kept.box.Count(q)
		if err != nil {
			return nil, err
		}
		if count.Queued > 0 {
			withMail = append(withMail, kept)
		}
	}
	return withMail, nil
}

// forwardKeptMail gives the mail that was kept for an address to the agent that is now there.
func (v *view) forwardKeptMail() error {
	boxes, err := keptBoxesWithMail(v.DB)
	if err != nil {
		return err
	}
	for _, kept := range boxes {
		t, err := v.at(kept.address)
		if err != nil {
			return err
		}
		if t.agent == nil || t.box == kept.box {
			continue
		}
		if err := v.DB.Write(func(tx store.Q) error { return moveQueuedMail(tx, kept.box, t.box) }); err != nil {
			return err
		}
	}
	return nil
}

func moveQueuedMail(tx store.Q, from, to mail.Box) error {
	messages, err := from.In(tx, mail.Queued, -1)
	if err != nil {
		return err
	}
	for _, m := range messages {
		if err := mail.Readdress(tx, m, senderAsSeenFrom(to.Scope, m.From, from.Scope), to); err != nil {
			return err
		}
	}
	return nil
}

// senderAsSeenFrom rewrites a sender's address for mail that moves to newScope, so that a reply still reaches it.
func senderAsSeenFrom(newScope, sender, oldScope string) string {
	if sender != team.File && !strings.Contains(sender, "/") {
		sender = oldScope + "/" + sender
	}
	return strings.TrimPrefix(sender, newScope+"/")
}

// Forward is the hook handler by which an agent gets the mail that was kept for its pane. It runs tmux only if any is kept.
func Forward(ctx context.Context, service *delivery.Service, a *team.Agent, e client.Event, _ int) (string, error) {
	startsOrStops := e.Kind == client.Started || e.Kind == client.Stopping
	if !startsOrStops || a.Pane.Terminal != tmux.Name {
		return "", nil
	}
	boxes, err := keptBoxesWithMail(service.DB)
	if err != nil || len(boxes) == 0 {
		return "", err
	}
	_, err = openView(ctx, &delivery.Request{Service: service, Caller: delivery.AgentCaller(a)})
	return "", err
}
