package delivery

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// Draft is a message to be sent. With ReplyTo it goes to that message's sender.
type Draft struct {
	To, ReplyTo string
	Body        string
	Type, Ref   string
	Label, Key  string
	Silent      bool
	Wakes       bool // even if its type is one that does not
	ForceTarget bool // keep it for a name that no agent has yet
}

// Send commits a message, and returns it with the reason why it waits, if it does.
func (r *Request) Send(ctx context.Context, draft Draft) (*mail.Message, error) {
	m := &mail.Message{
		Type: draft.Type, Ref: draft.Ref, Body: draft.Body, Silent: draft.Silent, Wakes: draft.Wakes, Hops: 1,
		Label: r.signature(draft.Label), Key: cmp.Or(draft.Key, r.RepeatKey),
	}
	if err := r.continueChain(ctx, m); err != nil {
		return nil, err
	}
	if err := r.refreshProgress(ctx, m); err != nil {
		return nil, err
	}
	if err := r.DB.Write(func(tx store.Q) error { return r.Post(tx, draft, m) }); err != nil {
		return nil, err
	}
	m.Held = r.whyWaitingNow(ctx, m)
	return m, nil
}

// signature returns the label of the caller's mail. A session that is no agent sends as the user,
// and without a label its words would pass for the person's own.
func (r *Request) signature(given string) string {
	if given != "" || r.Agent != nil {
		return given
	}
	if r.Session != "" {
		if former, _ := team.ByPastSession(r.DB, r.Session); former != nil {
			return "an earlier session of " + former.Name
		}
	}
	if r.IsGuest() {
		return "a session that is no agent"
	}
	return ""
}

// whyWaitingNow is whyWaiting after a fresh look at the recipient. The message is safe by now,
// so a failure to say more about it must not look like a failure to send.
func (r *Request) whyWaitingNow(ctx context.Context, m *mail.Message) string {
	a, _ := team.Get(r.DB, m.Scope, m.To)
	if a == nil || m.State != mail.Queued {
		return r.whyWaiting(nil, m)
	}
	seen := r.look(ctx, a, true)
	now := r.Now()
	a.SetState(seen.state(a, now), now)
	return r.whyWaiting(a, m)
}

// Post addresses m as the draft says and queues it, within a transaction of the caller's.
// If m answers a request, that is closed. Unlike Send, it takes mail of any type.
func (r *Request) Post(tx store.Q, draft Draft, m *mail.Message) error {
	address := r.addressNew
	if draft.ReplyTo != "" {
		address = r.addressReply
	}
	request, err := address(tx, draft, m)
	if err != nil {
		return err
	}
	if request != nil {
		m.ReplyTo, m.Thread, m.Ref = request.ID, request.Thread, cmp.Or(m.Ref, request.Ref)
	}
	fresh, err := mail.Add(tx, m)
	if err != nil {
		return err
	}
	if !fresh || request == nil || leavesOpen(m, request) {
		return nil
	}
	return mail.Move(tx, mail.Done, request)
}

// leavesOpen reports whether a reply is only a report of progress or a question back, after which an answer is still owed.
func leavesOpen(reply, request *mail.Message) bool {
	interim := reply.Type == mail.TypeStatus || reply.Type == mail.TypeQuestion
	return request.Owed && interim
}

// addressReply addresses m to the sender of the message that the draft names, and returns that message.
func (r *Request) addressReply(tx store.Q, draft Draft, m *mail.Message) (*mail.Message, error) {
	request, err := findMessage(tx, draft.ReplyTo)
	if err != nil {
		return nil, err
	}
	if err := r.checkRecipient(request, "answer"); err != nil {
		return nil, err
	}
	if isHandoff(request.From) {
		return nil, fault.Refuse("%s is a notice from handoff, and takes no answer", request.ID).
			WithHint("write to a teammate with `handoff send NAME TEXT`")
	}
	m.Type = cmp.Or(m.Type, mail.TypeAnswer)
	draft.To, draft.ForceTarget = request.From, true
	if team.Same(request.From, team.File) {
		draft.To = team.User
	}
	// The sender's address is written as seen from the request's scope.
	inItsScope := &Request{Service: r.Service, Caller: r.Caller, Scope: request.Scope}
	return request, inItsScope.address(tx, draft, m)
}

// addressNew addresses m to the draft's recipient. For an answer, it returns the request that this settles, if any:
// the oldest that the caller has been given by that recipient, with the same ref.
func (r *Request) addressNew(tx store.Q, draft Draft, m *mail.Message) (*mail.Message, error) {
	if err := r.address(tx, draft, m); err != nil {
		return nil, err
	}
	if m.Type != mail.TypeAnswer {
		return nil, nil
	}
	owed, err := senderOf(m).Owed(tx)
	if err != nil {
		return nil, fmt.Errorf("list the requests to %s: %w", m.From, err)
	}
	for _, request := range owed {
		if request.State != mail.Queued && request.Ref == m.Ref && senderOf(request) == recipientOf(m) {
			return request, nil
		}
	}
	return nil, nil
}

// findMessage returns a message without its body, or a refusal if there is none with that id.
func findMessage(q store.Q, id string) (*mail.Message, error) {
	m, err := mail.Get(q, strings.ToLower(id))
	if err != nil {
		return nil, fmt.Errorf("look up message %q: %w", id, err)
	}
	if m == nil {
		return nil, fault.Refuse("there is no message %q", id).WithHint("find its id with `handoff log`")
	}
	return m, nil
}

// checkRecipient refuses to do something with a message that was not sent to the caller.
func (r *Request) checkRecipient(m *mail.Message, verb string) error {
	if r.owns(recipientOf(m)) {
		return nil
	}
	return fault.Refuse("message %s is to %s, and only its recipient may %s it; you are %s", m.ID, m.To, verb, r.Name()).
		WithHint("write a new one with `handoff send NAME TEXT`")
}
