package workspace

import (
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/op/spool"
	"handoff/internal/platform/fault"
)

// The ops of the bridge. None of them sends a key or shows a screen.
var (
	Addressee = spool.Op[Target, string]{Name: "addressee", Run: addressee}
	Mailbox   = spool.Op[delivery.FetchOptions, delivery.FetchResult]{Name: "mailbox", Run: mailbox}
)

// Ops lists them.
func Ops() []spool.Handler { return []spool.Handler{Addressee, Mailbox} }

// mailbox is Desk.Inbox, but a name that is no agent's has a box too, which may be empty.
func mailbox(d *delivery.Request, ctx context.Context, f delivery.FetchOptions) (delivery.FetchResult, error) { //nolint:revive // an op takes its desk first
	if team.CheckName("agent name", f.Name) == nil {
		if count, err := (mail.Box{Scope: d.Scope, Name: f.Name}).Count(d.DB); err != nil || count.Unread() == 0 {
			return delivery.FetchResult{}, err
		}
	}
	return d.Inbox(ctx, f)
}

// Target is a pane as the bridge names it.
type Target struct{ Session, Name string }

// addressee returns the address of the agent that a target stands for.
func addressee(d *delivery.Request, ctx context.Context, t Target) (string, error) { //nolint:revive // an op takes its desk first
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
