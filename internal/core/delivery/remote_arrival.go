package delivery

import (
	"fmt"
	"slices"
	"time"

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

// AcknowledgeRepeat reports whether a host's message is in the store already. It then repeats the receipt,
// and queues a dead message again if its sender has retried it.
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
func (s *Service) Arrive(tx store.Q, in Arrival) error {
	m := &in.Message
	if err := checkBox(recipientOf(m)); err != nil {
		return err
	}
	if err := checkBox(in.From); err != nil {
		return err
	}
	if !mayCrossHosts(m.Type, in.From.Name) {
		return fault.Refuse("mail of this type does not cross hosts")
	}
	scope, err := sharedScope(tx, m.Scope)
	if err != nil {
		return err
	}
	m.Scope = scope.Name
	if m.To, err = s.admittedName(tx, m); err != nil {
		return err
	}
	m.From = RemoteAddress(in.From, in.Host, m.Scope)
	if err := limitReferences(tx, in.Host, m); err != nil {
		return fmt.Errorf("check what message %s refers to: %w", m.ID, err)
	}
	if _, err := mail.Add(tx, m); err != nil {
		return err
	}
	if m.Hops == 1 || !in.Progress.After(scope.Progress) {
		return nil
	}
	return team.NoteProgress(tx, scope.Name, in.Progress)
}

// mayCrossHosts reports whether mail of a type is taken from this sender on another host. The review loop's types
// never are, since they change what may be merged. Only handoff itself sends notices, and it sends nothing else.
func mayCrossHosts(kind, sender string) bool {
	if team.Same(sender, team.System) {
		return kind == mail.TypeNotice
	}
	return slices.Contains(mail.Types(), kind)
}

// sharedScope returns a scope, or a refusal if it takes no mail from other hosts.
func sharedScope(q store.Q, name string) (team.Scope, error) {
	shared, err := team.IsShared(q, name)
	if err != nil {
		return team.Scope{}, fmt.Errorf("find whether scope %s is shared: %w", name, err)
	}
	if !shared {
		return team.Scope{}, fault.Refuse("team %s is not shared; its user can run `handoff relay share %[1]s` there", name)
	}
	return team.GetScope(q, name)
}

// admittedName returns the name of m's recipient as it is spelled here, or a refusal if that takes no mail from other hosts.
func (s *Service) admittedName(q store.Q, m *mail.Message) (string, error) {
	a, err := team.Get(q, m.Scope, m.To)
	switch {
	case err != nil:
		return "", fmt.Errorf("look up agent %s: %w", m.To, err)
	case a != nil && takesNoRemoteMail(a):
		return "", fault.Refuse("%s", hooklessRefusal(a))
	case a != nil:
		return a.Name, nil
	case team.Same(m.To, team.User):
		return team.User, nil
	case m.Forced:
		return m.To, team.CheckAgentName(m.To)
	}
	return "", s.refuseUnknownAgent(q, recipientOf(m))
}

func takesNoRemoteMail(a *team.Agent) bool { return a.Client != "" && isHookless(a) }

func hooklessRefusal(a *team.Agent) string {
	return fmt.Sprintf("%s's client has no hooks, and mail from another host is never typed", a.Name)
}

// limitReferences lets m refer only to mail that went to or came from its host, so that it cannot pass for the answer
// to a question that was put to someone else.
func limitReferences(q store.Q, host string, m *mail.Message) error {
	known, err := involvesHost(q, m.ReplyTo, host)
	if err != nil {
		return err
	}
	if !known {
		m.ReplyTo = ""
	}
	if m.Hops == 1 {
		m.Cause = ""
		return nil
	}
	if known, err = involvesHost(q, m.Cause, host); err != nil || known {
		return err
	}
	m.Cause, err = mail.InferCause(q, m)
	return err
}

func involvesHost(q store.Q, id, host string) (bool, error) {
	m, err := mail.Get(q, id)
	if err != nil || m == nil {
		return false, err
	}
	return mail.Host(m.To) == host || mail.Host(m.From) == host, nil
}

// RefuseRemote sends back the mail from other hosts that was queued before a client without hooks took the agent's name.
func RefuseRemote(tx store.Q, a *team.Agent) error {
	if !takesNoRemoteMail(a) {
		return nil
	}
	queued, err := Box(a).QueuedFromOtherHosts(tx)
	if err != nil {
		return fmt.Errorf("list the mail of %s: %w", a.Name, err)
	}
	for _, m := range queued {
		host := mail.Host(m.From)
		if err := mail.Move(tx, mail.Dead, m); err != nil {
			return err
		}
		// This receipt, with its reason, replaces the one that Move has queued.
		if err := mail.QueueOutgoing(tx, host, mail.Outgoing{ID: m.ID, State: mail.Dead, Reason: hooklessRefusal(a)}); err != nil {
			return err
		}
	}
	return nil
}
