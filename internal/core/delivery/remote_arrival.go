package delivery

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"handoff/internal/client/clients"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// Arrival is a message from another host. Only Host is proved; all else is that host's word.
type Arrival struct {
	Host     string
	From     mail.Box
	Message  mail.Message // its Scope and To name the recipient
	Progress time.Time    // the last human prompt or change in a lane of the sender's scope
}

// AcknowledgeRepeat reports whether a host's message is in the store already. It then repeats the receipt, and revives a dead one that is retried.
func AcknowledgeRepeat(tx store.Q, host, id string, retried bool) (bool, error) {
	m, err := mail.Get(tx, id)
	switch {
	case err != nil || m == nil:
		return false, err
	case mail.Host(m.From) != host:
		return true, fault.Refuse("another message has its id")
	case m.State == mail.Dead && retried:
		m.Failures, m.Told = 0, ""
		return true, mail.Move(tx, mail.Queued, m)
	}
	return true, mail.QueueOutgoing(tx, host, mail.Outgoing{ID: id, State: m.State})
}

// Arrive queues a message from another host. A refusal has changed nothing, and is for its sender to read.
func (o *Service) Arrive(tx store.Q, in Arrival) error {
	m := &in.Message
	if err := cmp.Or(team.CheckName("scope", m.Scope), team.CheckName("agent name", m.To),
		team.CheckName("scope", in.From.Scope), team.CheckName("agent name", in.From.Name)); err != nil {
		return err
	}
	// The review loop's types change what may be merged, and a notice speaks for handoff.
	if notice := team.Same(in.From.Name, team.System); notice != (m.Type == mail.TypeNotice) || !notice && !slices.Contains(mail.Types(), m.Type) {
		return fault.Refuse("mail of this type does not cross hosts")
	}
	scope, err := o.admit(tx, m)
	if err != nil {
		return err
	}
	m.From = RemoteAddress(in.From, in.Host, m.Scope)
	if err := link(tx, in.Host, m); err != nil {
		return err
	}
	if _, err := mail.Add(tx, m); err != nil || m.Hops == 1 || !in.Progress.After(scope.Progress) {
		return err
	}
	return team.NoteProgress(tx, scope.Name, in.Progress)
}

// admit refuses mail that its recipient does not take from other hosts.
func (o *Service) admit(q store.Q, m *mail.Message) (scope team.Scope, err error) {
	shared, err := team.IsShared(q, m.Scope)
	if err != nil || !shared {
		return scope, cmp.Or[error](err, fault.Refuse("scope %s is not shared; its user can run `handoff relay share %[1]s` there", m.Scope))
	}
	if scope, err = team.GetScope(q, m.Scope); err != nil {
		return scope, err
	}
	m.Scope = scope.Name
	a, err := team.Get(q, m.Scope, m.To)
	switch {
	case err != nil:
	case a != nil && a.Client != "" && clients.Named(a.Client).Traits().Hookless:
		err = fault.Refuse("%s", noHooks(a))
	case a != nil:
		m.To = a.Name
	case team.Same(m.To, team.User):
		m.To = team.User
	case m.Forced:
		err = team.CheckAgentName(m.To)
	default:
		err = o.unknown(q, mail.Box{Scope: m.Scope, Name: m.To})
	}
	return scope, err
}

func noHooks(a *team.Agent) string {
	return fmt.Sprintf("%s's client has no hooks, and mail from another host is never typed", a.Name)
}

// link keeps of m's ties to other messages those that its host has a right to, so that it cannot pass for the answer to another's question.
func link(q store.Q, host string, m *mail.Message) error {
	theirs := func(id string) (bool, error) {
		other, err := mail.Get(q, id)
		return other != nil && (mail.Host(other.To) == host || mail.Host(other.From) == host), err
	}
	if ok, err := theirs(m.ReplyTo); err != nil {
		return err
	} else if !ok {
		m.ReplyTo = ""
	}
	ok, err := theirs(m.Cause)
	if m.Hops == 1 {
		m.Cause = ""
	} else if err == nil && !ok {
		m.Cause, err = mail.InferCause(q, m)
	}
	return err
}

// RefuseRemote sends back the mail from other hosts that was queued before a client without hooks took the agent's name.
func RefuseRemote(tx store.Q, a *team.Agent) error {
	if a.Client == "" || !clients.Named(a.Client).Traits().Hookless {
		return nil
	}
	waiting, err := Box(a).In(tx, mail.Queued, -1)
	for _, m := range waiting {
		if host := mail.Host(m.From); host != "" && err == nil {
			err = cmp.Or(mail.Move(tx, mail.Dead, m), mail.QueueOutgoing(tx, host, mail.Outgoing{ID: m.ID, State: mail.Dead, Reason: noHooks(a)}))
		}
	}
	return err
}
