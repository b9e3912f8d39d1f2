package delivery

import (
	"fmt"
	"slices"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// agentTx is one agent and its mailbox inside a write transaction. Its methods load what a rule needs, apply the rule,
// and write what it decided. The caller saves the agent.
type agentTx struct {
	agent *team.Agent
	box   mailbox
	now   func() time.Time
}

// within returns the agentTx for an agent that was loaded in tx.
func (s *Service) within(tx store.Q, a *team.Agent) agentTx {
	return agentTx{agent: a, box: storedBox{tx: tx, box: Box(a)}, now: s.Now}
}

// mailbox is all that an agentTx needs of the store. The simulation also runs on one that is kept in memory.
type mailbox interface {
	// CountUpToOne says which kinds of mail there are. No rule may depend on how many.
	CountUpToOne() (mail.Count, error)
	// In returns the oldest messages in a state. A negative limit is none.
	In(state mail.State, limit int) ([]*mail.Message, error)
	Move(state mail.State, messages ...*mail.Message) error
	Pack(messages []*mail.Message, room int) (mail.Batch, error)
	// NotifySender queues a notice about a message for whoever sent it.
	NotifySender(about *mail.Message, text string) error
}

// storedBox is a mailbox in the store.
type storedBox struct {
	tx  store.Q
	box mail.Box
}

func (b storedBox) CountUpToOne() (mail.Count, error) { return b.box.CountUpToOne(b.tx) }

func (b storedBox) In(state mail.State, limit int) ([]*mail.Message, error) {
	return b.box.In(b.tx, state, limit)
}

func (b storedBox) Move(state mail.State, messages ...*mail.Message) error {
	return mail.Move(b.tx, state, messages...)
}

func (b storedBox) Pack(messages []*mail.Message, room int) (mail.Batch, error) {
	return mail.Pack(b.tx, messages, room)
}

func (b storedBox) NotifySender(about *mail.Message, text string) error {
	return QueueNotice(b.tx, senderOf(about), about, text)
}

// sentWhere returns the box's messages that are in the state Sent and meet a condition.
func sentWhere(box mailbox, meets func(*mail.Message) bool) ([]*mail.Message, error) {
	sent, err := box.In(mail.Sent, -1)
	if err != nil {
		return nil, fmt.Errorf("list the mail that is on its way: %w", err)
	}
	return slices.DeleteFunc(sent, func(m *mail.Message) bool { return !meets(m) }), nil
}

// moveSent moves the messages that sentWhere finds to another state.
func moveSent(box mailbox, to mail.State, meets func(*mail.Message) bool) error {
	found, err := sentWhere(box, meets)
	if err != nil {
		return err
	}
	return box.Move(to, found...)
}

// hasMark returns the condition that a message was carried by one hand-over or fetch.
func hasMark(mark string) func(*mail.Message) bool {
	return func(m *mail.Message) bool { return m.Mark == mark }
}

// moveDelivered moves all mail that is in the session, and has had no reply, to another state.
func (t agentTx) moveDelivered(to mail.State) error {
	delivered, err := t.box.In(mail.Delivered, -1)
	if err != nil {
		return fmt.Errorf("list the delivered mail: %w", err)
	}
	return t.box.Move(to, delivered...)
}
