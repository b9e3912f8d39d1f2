package workspace

import (
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
)

// Mailbox is Request.Inbox, except that a valid name that is no agent's has an empty mailbox, and is not refused.
func Mailbox(ctx context.Context, r *delivery.Request, opts delivery.FetchOptions) (delivery.FetchResult, error) {
	if team.CheckName("agent name", opts.Name) == nil {
		count, err := mail.Box{Scope: r.Scope, Name: opts.Name}.Count(r.DB)
		if err != nil || count.Unread() == 0 {
			return delivery.FetchResult{}, err
		}
	}
	return r.Inbox(ctx, opts)
}

// Addressee returns the address of the agent that a target stands for.
func Addressee(ctx context.Context, r *delivery.Request, target Target) (string, error) {
	a, err := team.Get(r.DB, r.Scope, target.Name)
	if err != nil {
		return "", err
	}
	isAddress := a != nil || team.Same(target.Name, team.User)
	if isAddress && target.Session == "" {
		return target.Name, nil
	}
	p, err := FindPane(ctx, r, target.Session, target.Name)
	switch {
	case err != nil:
		return "", err
	case p.Agent != nil:
		return p.Agent.Address(r.Scope), nil
	case p.Label == team.Control && p.Scope != "":
		return p.Scope + "/" + team.User, nil
	}
	return "", fault.Refuse("no agent runs in %s, and mail is never typed into a shell", p).Coded("E403").
		WithHint("start one there with `handoff run NAME=CLIENT`, or send raw text with `handoff bridge type`")
}
