package delivery

import (
	"cmp"
	"strings"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// splitAddress reads NAME or SCOPE/NAME as written within a scope. An address on another host stays whole, as the name of a box in that scope.
func splitAddress(address, within string) mail.Box {
	if scope, name, crosses := strings.Cut(address, "/"); crosses && mail.Host(address) == "" {
		return mail.Box{Scope: scope, Name: name}
	}
	return mail.Box{Scope: within, Name: address}
}

// address fills in who m is from and to.
func (d *Request) address(tx store.Q, draft Draft, m *mail.Message) error {
	if strings.Contains(draft.To, "@") {
		return d.addressAbroad(tx, draft, m)
	}
	to := splitAddress(draft.To, d.Scope)
	if to.Scope == "" {
		return d.RequireScope()
	}
	if err := cmp.Or(team.CheckName("scope", to.Scope), team.CheckName("agent name", to.Name)); err != nil {
		return err
	}
	a, err := team.Get(tx, to.Scope, to.Name)
	if err != nil {
		return err
	}
	scope, err := team.GetScope(tx, to.Scope)
	switch {
	case err != nil:
	case a != nil:
		to.Name = a.Name
		if !a.Alive(time.Now()) {
			m.Told = toldGone // send says so itself
		}
	case team.Same(to.Name, team.User) && (scope.Name != "" || team.Same(to.Scope, d.Scope)):
		to.Name = team.User
	case !draft.ForceTarget:
		err = d.unknown(tx, to)
	case !team.Same(to.Name, team.User):
		err = team.CheckAgentName(to.Name)
	}
	if err == nil && scope.Name == "" {
		scope, err = team.EnsureScope(tx, to.Scope, "")
	}
	m.Scope, m.To, m.From = scope.Name, to.Name, team.User
	if d.Agent != nil {
		m.From = d.Agent.Address(m.Scope)
	} else if d.Scope != "" && !team.Same(d.Scope, m.Scope) {
		m.From = d.Scope + "/" + team.User
	}
	return err
}

func (o *Service) unknown(q store.Q, to mail.Box) error {
	agents, err := team.List(q, to.Scope)
	if err != nil {
		return err
	}
	var live []string
	for _, a := range agents {
		if a.Alive(time.Now()) {
			live = append(live, a.Name)
		}
	}
	refusal := fault.Refuse("scope %s has no agent %q; live agents: %s", to.Scope, to.Name, cmp.Or(strings.Join(live, ", "), "none"))
	if len(live) == 0 {
		return refusal.WithHint("start it with `handoff start %s=claude`, or add --force-target to keep the mail until it exists", to.Name)
	}
	return refusal.WithHint("use one of those names or `user`, or add --force-target to keep the mail until %s exists", to.Name)
}
