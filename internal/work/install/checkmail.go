package install

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
)

// checkWaiting says why each unread message of any scope waits, which agents wait for a person, and which switches are off.
func checkWaiting(ctx context.Context, svc *delivery.Service, env proc.Env) ([]Finding, error) {
	// A request without a scope sees them all.
	r := &delivery.Request{Service: svc, Caller: delivery.Caller{Kind: delivery.KindPerson, Env: env}}
	status, err := r.Status(ctx, struct{}{}) // This also brings every agent's state up to date.
	if err != nil {
		return nil, err
	}
	found, err := checkUnread(ctx, r)
	if err != nil {
		return nil, err
	}
	stalls, err := checkStalls(svc)
	if err != nil {
		return nil, err
	}
	found = append(found, stalls...)
	if !status.Armed {
		found = append(found, warning("switches", "handoff is off", "handoff on"))
	}
	for _, scope := range slices.Sorted(maps.Keys(status.Halts)) {
		text := scope + " is halted: " + plain.Line(status.Halts[scope], 120)
		found = append(found, warning("switches", text, "handoff resume --scope "+scope))
	}
	return found, nil
}

// checkUnread makes one finding of the messages that wait for the same reason.
func checkUnread(ctx context.Context, r *delivery.Request) ([]Finding, error) {
	stuck, err := mail.Stuck(r.DB)
	if err != nil {
		return nil, err
	}
	if len(stuck) == 0 {
		return []Finding{passed("mail", "none is waiting")}, nil
	}
	var found []Finding
	for _, listed := range stuck {
		m, err := r.Show(ctx, listed.ID) // Show adds why it is held.
		if err != nil {
			return nil, err
		}
		recipient, err := team.Get(r.DB, m.Scope, m.To)
		if err != nil {
			return nil, err
		}
		f := explainWait(r.Service, m, recipient)
		at := slices.IndexFunc(found, func(other Finding) bool { return other.Text == f.Text && other.Fix == f.Fix })
		if at < 0 {
			at = len(found)
			found = append(found, f)
		}
		found[at].Messages = append(found[at].Messages, m.ID)
	}
	return found, nil
}

// explainWait says why a message waits. recipient is nil if no agent has the name.
func explainWait(svc *delivery.Service, m *mail.Message, recipient *team.Agent) Finding {
	to := fmt.Sprintf("to %s/%s: ", m.Scope, m.To)
	switch {
	case m.State == mail.Dead:
		return warning("mail", to+"it could not be handed over", "handoff retry "+m.ID)
	case m.To == team.User:
		return Finding{Check: "mail", Status: OK, Text: to + "it is for you", Fix: "handoff inbox --scope " + m.Scope}
	case m.Held == "":
		return passed("mail", to+"it is on its way")
	}
	if fix := fixForHeld(svc, m, recipient); fix != "" {
		return warning("mail", to+m.Held, fix)
	}
	return passed("mail", to+m.Held)
}

// fixForHeld returns the command that lets a held message through, or "" if it will go by itself.
func fixForHeld(svc *delivery.Service, m *mail.Message, a *team.Agent) string {
	inScope := " --scope " + m.Scope
	switch {
	case svc.Home.Halted(m.Scope) != "":
		return "handoff resume" + inScope
	case !svc.Home.Armed():
		return "handoff on"
	case mail.Host(m.To) != "":
		return "handoff relay status"
	case a == nil:
		return "handoff run " + m.To + "=claude" + inScope + "  # or read it yourself: handoff inbox " + m.To + inScope
	case a.Client == delivery.ToolsOnly:
		return "handoff inbox " + m.To + inScope + " --peek  # it gets its mail by calling the tools claim and inbox"
	}
	if fix := svc.Stall(a, "").Fix; fix != "" {
		return fix
	}
	limitHasEnd := a.State == team.Limited && !a.Limit.At.IsZero()
	switch {
	case !a.Alive(svc.Now()):
		return "handoff run " + plain.Shell(m.To+"="+cmp.Or(a.Session.GivenName, a.Client, "claude")) + inScope
	case strings.Contains(m.Held, "--accept-mail"):
		return "handoff claim " + m.To + " --accept-mail  # inside that session"
	case strings.HasPrefix(m.Held, "silent"), strings.HasPrefix(m.Held, "busy"), limitHasEnd:
		return ""
	}
	return "handoff focus " + m.To + inScope
}
