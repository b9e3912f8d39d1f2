package delivery

import (
	"cmp"
	"fmt"
	"strings"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// splitAddress reads NAME or SCOPE/NAME as written within a scope. An address on another host stays whole,
// as the name of a box in that scope.
func splitAddress(address, within string) mail.Box {
	if scope, name, crosses := strings.Cut(address, "/"); crosses && mail.Host(address) == "" {
		return mail.Box{Scope: scope, Name: name}
	}
	return mail.Box{Scope: within, Name: address}
}

// senderOf returns the box to which an answer to the message goes.
func senderOf(m *mail.Message) mail.Box { return splitAddress(m.From, m.Scope) }

// recipientOf returns the box that the message is in.
func recipientOf(m *mail.Message) mail.Box { return mail.Box{Scope: m.Scope, Name: m.To} }

// SenderName returns the name of a message's sender, without its scope and host.
func SenderName(m *mail.Message) string {
	name, _, _ := strings.Cut(m.From, "@")
	return name[strings.LastIndexByte(name, '/')+1:]
}

// isHandoff reports whether an address is that of handoff itself, on this host or another.
func isHandoff(address string) bool { return team.Same(RemoteBox(address, "").Name, team.System) }

// checkBox refuses a box whose scope or name is malformed.
func checkBox(box mail.Box) error {
	if err := team.CheckName("scope", box.Scope); err != nil {
		return err
	}
	return team.CheckName("agent name", box.Name)
}

// owns reports whether a box is the caller's own. The person's is so in every scope.
func (c Caller) owns(box mail.Box) bool {
	if !team.Same(box.Name, c.Name()) {
		return false
	}
	return c.Agent == nil || team.Same(box.Scope, c.Agent.Scope)
}

// address fills in who m is from and to.
func (r *Request) address(tx store.Q, draft Draft, m *mail.Message) error {
	if strings.Contains(draft.To, "@") {
		return r.addressRemote(tx, draft, m)
	}
	to := splitAddress(draft.To, r.Scope)
	if to.Scope == "" {
		return r.RequireScope()
	}
	if err := checkBox(to); err != nil {
		return err
	}
	a, err := team.Get(tx, to.Scope, to.Name)
	if err != nil {
		return fmt.Errorf("look up agent %s: %w", to.Name, err)
	}
	scope, err := team.GetScope(tx, to.Scope)
	if err != nil {
		return fmt.Errorf("look up scope %s: %w", to.Scope, err)
	}
	knownScope := scope.Name != "" || team.Same(to.Scope, r.Scope)
	toPerson := team.Same(to.Name, team.User)
	switch {
	case a != nil:
		to.Name = a.Name
		if !a.Alive(r.Now()) {
			m.Told = toldGone // The command says so itself, and no notice need follow.
		}
	case toPerson && knownScope:
		to.Name = team.User
	case !draft.ForceTarget:
		return r.refuseUnknownAgent(tx, to)
	case !toPerson:
		if err := team.CheckAgentName(to.Name); err != nil {
			return err
		}
	}
	if scope.Name == "" {
		if scope, err = team.EnsureScope(tx, to.Scope, ""); err != nil {
			return err
		}
	}
	m.Scope, m.To, m.From = scope.Name, to.Name, r.addressIn(scope.Name)
	return nil
}

// addressIn returns how the caller is written as a sender within a scope.
func (r *Request) addressIn(scope string) string {
	switch {
	case r.Agent != nil:
		return r.Agent.Address(scope)
	case r.Scope != "" && !team.Same(r.Scope, scope):
		return r.Scope + "/" + team.User
	}
	return team.User
}

// refuseUnknownAgent returns the refusal for a name that no agent has, with the names that could be meant.
func (s *Service) refuseUnknownAgent(q store.Q, to mail.Box) error {
	agents, err := team.List(q, to.Scope)
	if err != nil {
		return fmt.Errorf("list the agents of scope %s: %w", to.Scope, err)
	}
	var live []string
	for _, a := range agents {
		if a.Alive(s.Now()) {
			live = append(live, a.Name)
		}
	}
	refusal := fault.Refuse("team %s has no agent %q; live agents: %s", to.Scope, to.Name, cmp.Or(strings.Join(live, ", "), "none"))
	if len(live) == 0 {
		return refusal.WithHint("start it with `handoff start %s=claude`, or add --force-target to keep the mail until it exists", to.Name)
	}
	return refusal.WithHint("use one of those names or `user`, or add --force-target to keep the mail until %s exists", to.Name)
}
