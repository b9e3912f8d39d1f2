package delivery

import (
	"cmp"
	"context"
	"fmt"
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

// addressRemote is address for NAME@HOST and SCOPE/NAME@HOST.
func (r *Request) addressRemote(tx store.Q, draft Draft, m *mail.Message) error {
	link, err := team.GetLink(tx)
	if err != nil {
		return fmt.Errorf("look up the relay: %w", err)
	}
	to, host := RemoteBox(draft.To, r.Scope), strings.ToLower(mail.Host(draft.To))
	if err := team.CheckName("host", host); err != nil {
		return err
	}
	switch link.Host {
	case "":
		return fault.Refuse("%s is on another host, and this one has joined no relay", plain.Line(draft.To, 200)).
			WithHint("run `handoff relay join URL --creds FILE`")
	case host:
		draft.To, _, _ = strings.Cut(draft.To, "@")
		return r.address(tx, draft, m)
	}
	if err := r.RequireScope(); err != nil {
		return err
	}
	if err := checkBox(to); err != nil {
		return err
	}
	from := r.Scope
	if r.Agent != nil {
		from = r.Agent.Scope
	}
	scope, err := team.EnsureScope(tx, from, "")
	if err != nil {
		return err
	}
	m.Scope, m.From = scope.Name, r.Name()
	m.To, m.Forced = RemoteAddress(to, host, scope.Name), draft.ForceTarget
	shared, err := team.IsShared(tx, m.Scope)
	if err != nil {
		return fmt.Errorf("find whether scope %s is shared: %w", m.Scope, err)
	}
	if !shared && m.NeedsAnswer() {
		return fault.Refuse("team %s is not shared, so no answer from %s could reach it", m.Scope, host).
			WithHint("the user can run `handoff relay share %s`", m.Scope)
	}
	return nil
}

// refreshProgress brings the scope's progress up to date before a long chain leaves this host, since the next host cannot see our lanes.
func (r *Request) refreshProgress(ctx context.Context, m *mail.Message) error {
	if r.Agent == nil || m.Hops <= r.Settings(r.Agent.Scope).Mail.MaxHops/2 {
		return nil
	}
	if link, err := team.GetLink(r.DB); err != nil || link.Host == "" {
		return err
	}
	scope, err := team.GetScope(r.DB, r.Agent.Scope)
	if err != nil {
		return fmt.Errorf("look up scope %s: %w", r.Agent.Scope, err)
	}
	_, err = r.hasProgressedSince(ctx, scope.Name, scope.Progress.Add(time.Millisecond))
	return err
}

// whyRemoteWaiting says why a message to another host waits, or why it is dead. It only adds a remark, so it ignores errors.
func (s *Service) whyRemoteWaiting(m *mail.Message) string {
	status, _ := mail.RemoteStatusOf(s.DB, m.ID)
	if m.State != mail.Queued {
		return status.Reason
	}
	link, _ := team.GetLink(s.DB)
	host := mail.Host(m.To)
	online, _ := team.Hosts(s.DB, host)
	switch {
	case link.Host == "":
		return "this host has left the relay"
	case !link.Up:
		return "the relay is not connected: " + cmp.Or(link.Problem, "the courier has not reached it yet")
	case len(online) == 0:
		return "host " + host + " is not online; it waits for that"
	case status.InTransit:
		return ""
	}
	to := RemoteBox(m.To, m.Scope)
	for _, a := range online[0].Agents {
		if team.Same(a.Scope, to.Scope) && team.Same(a.Name, to.Name) {
			return a.Held
		}
	}
	if team.Same(to.Name, team.User) {
		return ""
	}
	return noSuchAgentYet
}

// retryRemote sends a dead message to its host again.
func retryRemote(tx store.Q, m *mail.Message) error {
	if m.State != mail.Dead {
		return fault.Refuse("message %s is %s on host %s", m.ID, m.State, mail.Host(m.To)).WithHint("run `handoff retry %s` on that host", m.ID)
	}
	return mail.Resend(tx, m)
}

// ApplyReceipt applies a receipt from a host. One for mail that was not sent there, or older than the last, does nothing.
func ApplyReceipt(tx store.Q, host string, receipt mail.Outgoing) error {
	m, err := mail.Get(tx, receipt.ID)
	if err != nil {
		return fmt.Errorf("look up message %s: %w", receipt.ID, err)
	}
	if m == nil || mail.Host(m.To) != host {
		return nil
	}
	status, err := mail.RemoteStatusOf(tx, m.ID)
	if err != nil {
		return fmt.Errorf("look up the last receipt of message %s: %w", m.ID, err)
	}
	if receipt.N <= status.Version {
		return nil
	}
	if receipt.State == mail.Dead && receipt.Reason != "" {
		return Bounce(tx, m, receipt.N, "host "+host+" refused it: "+plain.Line(receipt.Reason, 300))
	}
	return mail.SettleRemote(tx, m, receipt.State, receipt.N, "")
}

// Bounce makes a message to another host a dead letter, and tells its sender why.
func Bounce(tx store.Q, m *mail.Message, version int64, reason string) error {
	alreadyEnded := m.State == mail.Dead || m.State == mail.Done
	if err := mail.SettleRemote(tx, m, mail.Dead, version, reason); err != nil || alreadyEnded {
		return err
	}
	// The reason is another host's text, and so stays out of a notice in handoff's own name.
	return QueueNotice(tx, senderOf(m), m, fmt.Sprintf(
		"Your %s %s to %s was refused. It is kept: `handoff show %[2]s` says why, and `handoff retry %[2]s` tries again.", m.Type, m.ID, m.To))
}

// RemoteAgents lists the agents of a scope, or with no scope all agents, on the other hosts that are online. Their names are NAME@HOST.
func RemoteAgents(q store.Q, scope string) ([]AgentStatus, error) {
	hosts, err := team.Hosts(q, "")
	if err != nil {
		return nil, fmt.Errorf("list the hosts that are online: %w", err)
	}
	var rows []AgentStatus
	for _, host := range hosts {
		for _, a := range host.Agents {
			if scope != "" && !team.Same(scope, a.Scope) {
				continue
			}
			rows = append(rows, AgentStatus{
				Name: a.Name + "@" + host.Name, Scope: a.Scope, Client: a.Client, State: a.State, Since: mail.Time{Time: a.Since},
				Lane: a.Lane, Issue: a.Issue, Unread: a.Unread, Owes: a.Owes, Held: a.Held,
			})
		}
	}
	return rows, nil
}

// Presence describes the agents of the shared scopes for other hosts, from the store alone.
func (s *Service) Presence(shares []team.Share) ([]team.RemoteAgent, error) {
	all := []team.RemoteAgent{}
	for _, share := range shares {
		agents, err := team.List(s.DB, share.Scope)
		if err != nil {
			return nil, fmt.Errorf("list the agents of scope %s: %w", share.Scope, err)
		}
		for _, a := range agents {
			row, err := s.presenceOf(a)
			if err != nil {
				return nil, fmt.Errorf("count the mail of %s: %w", a.Name, err)
			}
			all = append(all, row)
		}
	}
	return all, nil
}

func (s *Service) presenceOf(a *team.Agent) (team.RemoteAgent, error) {
	count, err := Box(a).Count(s.DB)
	if err != nil {
		return team.RemoteAgent{}, err
	}
	owed, err := Box(a).CountOwed(s.DB)
	if err != nil {
		return team.RemoteAgent{}, err
	}
	row := team.RemoteAgent{
		Scope: a.Scope, Name: a.Name, Client: a.Client, State: a.State, Since: a.Since,
		Lane: lane.NameAt(a.Session.Env, a.Session.Dir), Issue: lane.Issue(a.Session.Dir), Unread: count.Unread(), Owes: owed,
	}
	if !a.Alive(s.Now()) {
		row.State = team.Gone
	}
	if count.Waking+count.Delivered > 0 {
		row.Held = s.obstacle(a, a.Scope)
	}
	return row, nil
}
