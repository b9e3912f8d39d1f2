package workspace

import (
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
)

// Mailbox is Desk.Inbox, but a name that is no agent's has a box too, which may be empty.
func Mailbox(ctx context.Context, d *delivery.Request, f delivery.FetchOptions) (delivery.FetchResult, error) {
	if team.CheckName("agent name", f.Name) == nil {
		if count, err := (mail.Box{Scope: d.Scope, Name: f.Name}).Count(d.DB); err != nil || count.Unread() == 0 {
			return delivery.FetchResult{}, err
		}
	}
	return d.Inbox(ctx, f)
}

// Target is a pane as the bridge names it.
type Target struct{ Session, Name string }

// Addressee returns the address of the agent that a target stands for.
func Addressee(ctx context.Context, d *delivery.Request, t Target) (string, error) {
	if a, err := team.Get(d.DB, d.Scope, t.Name); err != nil || t.Session == "" && (a != nil || team.Same(t.Name, team.User)) {
		return t.Name, err
	}
	p, err := FindPane(ctx, d, t.Session, t.Name)
	switch {
	case err != nil:
		return "", err
	case p.Agent != nil:
		return p.Agent.Address(d.Scope), nil
	case p.Label == team.Control && p.Scope != "":
		return p.Scope + "/" + team.User, nil
	}
	return "", fault.Refuse("no agent runs in %s, and mail is never typed into a shell", p).Coded("E403").
		WithHint("start one there with `handoff run NAME=CLIENT`, or send raw text with `handoff bridge type`")
}
