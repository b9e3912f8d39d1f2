package delivery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/store"
)

// Mail to another host is kept in its sender's scope, with the whole address as its recipient. Its state is that of its last receipt.

// RemoteAddress writes how a box on another host is addressed from within a scope.
func RemoteAddress(box mail.Box, host, within string) string {
	if team.Same(box.Scope, within) {
		return box.Name + "@" + host
	}
	return box.Scope + "/" + box.Name + "@" + host
}

// RemoteBox is the reverse of RemoteAddress.
func RemoteBox(address, within string) mail.Box {
	address, _, _ = strings.Cut(address, "@")
	return splitAddress(address, within)
}

// addressAbroad is address for NAME@HOST and SCOPE/NAME@HOST.
func (d *Request) addressAbroad(tx store.Q, draft Draft, m *mail.Message) error {
	link, err := team.GetLink(tx)
	if err != nil {
		return err
	}
	to, host := RemoteBox(draft.To, d.Scope), strings.ToLower(mail.Host(draft.To))
	if err := team.CheckName("host", host); err != nil {
		return err
	}
	switch link.Host {
	case "":
		return fault.Refuse("%s is on another host, and this one has joined no relay", plain.Line(draft.To, 200)).WithHint("run `handoff relay join URL --creds FILE`")
	case host:
		draft.To, _, _ = strings.Cut(draft.To, "@")
		return d.address(tx, draft, m)
	}
	if err := cmp.Or(d.RequireScope(), team.CheckName("scope", to.Scope), team.CheckName("agent name", to.Name)); err != nil {
		return err
	}
	from := d.Scope
	if d.Agent != nil {
		from = d.Agent.Scope
	}
	scope, err := team.EnsureScope(tx, from, "")
	if err != nil {
		return err
	}
	m.Scope, m.From, m.To, m.Forced = scope.Name, d.Name(), RemoteAddress(to, host, scope.Name), draft.ForceTarget
	shared, err := team.IsShared(tx, m.Scope)
	if err == nil && !shared && (m.Owed || m.Type == mail.TypeTask || m.Type == mail.TypeQuestion) {
		return fault.Refuse("scope %s is not shared, so no answer from %s could reach it", m.Scope, host).WithHint("the user can run `handoff relay share %s`", m.Scope)
	}
	return err
}

// noteProgress brings the scope's progress up to date before a long chain leaves this host, since the next host cannot see our lanes.
func (d *Request) noteProgress(ctx context.Context, m *mail.Message) error {
	if d.Agent == nil || m.Hops <= d.Settings(d.Agent.Scope).Mail.MaxHops/2 {
		return nil
	}
	if link, err := team.GetLink(d.DB); err != nil || link.Host == "" {
		return err
	}
	scope, err := team.GetScope(d.DB, d.Agent.Scope)
	if err == nil {
		_, err = d.progressSince(ctx, scope.Name, scope.Progress.Add(time.Millisecond))
	}
	return err
}

// heldAbroad says why a message to another host waits, or why it is dead.
func (o *Service) heldAbroad(m *mail.Message) string {
	journey, _ := mail.RemoteStatusOf(o.DB, m.ID)
	if m.State != mail.Queued {
		return journey.Reason
	}
	link, _ := team.GetLink(o.DB)
	name := mail.Host(m.To)
	hosts, _ := team.Hosts(o.DB, name)
	switch {
	case link.Host == "":
		return "this host has left the relay"
	case !link.Up:
		return "the relay is not connected: " + cmp.Or(link.Problem, "the courier has not reached it yet")
	case len(hosts) == 0:
		return "host " + name + " is not online; it waits for that"
	case journey.InTransit:
		return ""
	}
	to := RemoteBox(m.To, m.Scope)
	at := slices.IndexFunc(hosts[0].Agents, func(a team.RemoteAgent) bool { return team.Same(a.Scope, to.Scope) && team.Same(a.Name, to.Name) })
	switch {
	case at >= 0:
		return hosts[0].Agents[at].Held
	case team.Same(to.Name, team.User):
		return ""
	}
	return "no agent has this name yet"
}

// retryAbroad sends a dead message to its host again.
func retryAbroad(tx store.Q, m *mail.Message) error {
	if m.State != mail.Dead {
		return fault.Refuse("message %s is %s on host %s", m.ID, m.State, mail.Host(m.To)).WithHint("run `handoff retry %s` on that host", m.ID)
	}
	return mail.Resend(tx, m)
}

// ApplyReceipt applies a receipt from a host. One for mail that was not sent there, or older than the last, does nothing.
func ApplyReceipt(tx store.Q, host string, r mail.Outgoing) error {
	m, err := mail.Get(tx, r.ID)
	if err != nil || m == nil || mail.Host(m.To) != host {
		return err
	}
	journey, err := mail.RemoteStatusOf(tx, m.ID)
	if err != nil || r.N <= journey.Version {
		return err
	}
	if r.State == mail.Dead && r.Reason != "" {
		return Bounce(tx, m, r.N, "host "+host+" refused it: "+plain.Line(r.Reason, 300))
	}
	return mail.SettleRemote(tx, m, r.State, r.N, "")
}

// Bounce makes a message to another host a dead letter, and tells its sender why.
func Bounce(tx store.Q, m *mail.Message, version int64, reason string) error {
	known := m.State == mail.Dead || m.State == mail.Done
	if err := mail.SettleRemote(tx, m, mail.Dead, version, reason); err != nil || known {
		return err
	}
	// The reason is another host's text, and so stays out of a notice in handoff's own name.
	return QueueNotice(tx, splitAddress(m.From, m.Scope), m, fmt.Sprintf(
		"Your %s %s to %s was refused. It is kept: `handoff show %[2]s` says why, and `handoff retry %[2]s` tries again.", m.Type, m.ID, m.To))
}

// RemoteAgents lists the agents of a scope, or with no scope all agents, on the other hosts that are online. Their names are NAME@HOST.
func RemoteAgents(q store.Q, scope string) (rows []AgentStatus, err error) {
	hosts, err := team.Hosts(q, "")
	for _, host := range hosts {
		for _, a := range host.Agents {
			if scope == "" || team.Same(scope, a.Scope) {
				rows = append(rows, AgentStatus{Name: a.Name + "@" + host.Name, Scope: a.Scope, Client: a.Client, State: a.State, Since: mail.Time{Time: a.Since},
					Lane: a.Lane, Issue: a.Issue, Unread: a.Unread, Owes: a.Owes, Held: a.Held})
			}
		}
	}
	return rows, err
}

// Presence describes the agents of the shared scopes for other hosts, from the store alone.
func (o *Service) Presence(shares []team.Share) ([]team.RemoteAgent, error) {
	all := []team.RemoteAgent{}
	for _, share := range shares {
		agents, err := team.List(o.DB, share.Scope)
		if err != nil {
			return nil, err
		}
		for _, a := range agents {
			count, err := Box(a).Count(o.DB)
			owed, owedErr := Box(a).Owed(o.DB)
			if err = cmp.Or(err, owedErr); err != nil {
				return nil, err
			}
			row := team.RemoteAgent{Scope: a.Scope, Name: a.Name, Client: a.Client, State: a.State, Since: a.Since,
				Lane: LaneOf(a), Issue: lane.Issue(a.Session.Dir), Unread: count.Unread(), Owes: len(owed)}
			if !a.Alive(time.Now()) {
				row.State = team.Gone
			}
			if count.Waking+count.Delivered > 0 {
				row.Held = o.obstacle(a)
			}
			all = append(all, row)
		}
	}
	return all, nil
}
