package delivery

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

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
func (d *Request) Send(ctx context.Context, draft Draft) (*mail.Message, error) {
	m := &mail.Message{Type: draft.Type, Ref: draft.Ref, Label: draft.Label, Key: cmp.Or(draft.Key, d.RepeatKey),
		Body: draft.Body, Silent: draft.Silent, Wakes: draft.Wakes, Hops: 1}
	if d.Agent == nil && d.Session != "" && m.Label == "" { // it is sent as from the user, but its reader knows this session by a name
		if former, _ := team.ByPastSession(d.DB, d.Session); former != nil {
			m.Label = "an earlier session of " + former.Name
		}
	}
	if d.Agent == nil && d.IsGuest() { // unsigned, it would pass for the person's own word
		m.Label = cmp.Or(m.Label, "a session that is no agent")
	}
	if err := cmp.Or(d.chain(ctx, m), d.noteProgress(ctx, m)); err != nil {
		return nil, err
	}
	if err := d.DB.Write(func(tx store.Q) error { return d.Post(tx, draft, m) }); err != nil {
		return nil, err
	}
	// The message is safe, so a failure to say more about it must not look like a failure to send.
	if a, _ := team.Get(d.DB, m.Scope, m.To); a != nil && m.State == mail.Queued {
		a.SetState(d.look(ctx, a, true).state(a), time.Now())
		m.Held = d.held(a, m)
	} else {
		m.Held = d.held(nil, m)
	}
	return m, nil
}

// Post addresses m as the draft says and queues it, within a transaction of the caller's.
func (d *Request) Post(tx store.Q, draft Draft, m *mail.Message) (err error) {
	var request *mail.Message
	if draft.ReplyTo != "" {
		if request, err = d.own(tx, draft.ReplyTo, "answer"); err != nil {
			return err
		}
		if team.Same(RemoteBox(request.From, "").Name, team.System) {
			return fault.Refuse("%s is a notice from handoff, and takes no answer", request.ID).WithHint("write to a teammate with `handoff send NAME TEXT`")
		}
		m.Type = cmp.Or(m.Type, mail.TypeAnswer)
		draft.To, draft.ForceTarget = request.From, true
		if team.Same(request.From, team.File) {
			draft.To = team.User
		}
		d = &Request{Service: d.Service, Caller: d.Caller, Scope: request.Scope}
	}
	if err := d.address(tx, draft, m); err != nil {
		return err
	}
	if request == nil && m.Type == mail.TypeAnswer {
		if request, err = d.answered(tx, m); err != nil {
			return err
		}
	}
	if request != nil {
		m.ReplyTo, m.Thread, m.Ref = request.ID, request.Thread, cmp.Or(m.Ref, request.Ref)
	}
	fresh, err := mail.Add(tx, m)
	// A report of progress or a question back leaves the request open.
	if err != nil || !fresh || request == nil || request.Owed && (m.Type == mail.TypeStatus || m.Type == mail.TypeQuestion) {
		return err
	}
	return mail.Move(tx, mail.Done, request)
}

// answered returns the oldest request that an answer with no id settles: one from its recipient, with the same ref.
func (d *Request) answered(q store.Q, answer *mail.Message) (*mail.Message, error) {
	box := splitAddress(answer.From, answer.Scope)
	owed, err := box.Owed(q)
	at := slices.IndexFunc(owed, func(m *mail.Message) bool {
		return m.State != mail.Queued && m.Ref == answer.Ref && splitAddress(m.From, m.Scope) == mail.Box{Scope: answer.Scope, Name: answer.To}
	})
	if at < 0 {
		return nil, err
	}
	return owed[at], nil
}

func find(q store.Q, id string) (*mail.Message, error) {
	m, err := mail.Get(q, strings.ToLower(id))
	if err == nil && m == nil {
		err = fault.Refuse("there is no message %q", id).WithHint("find its id with `handoff log`")
	}
	return m, err
}

// is reports whether a box is the caller's own. The person's is so in every scope.
func (c Caller) is(box mail.Box) bool {
	return team.Same(box.Name, c.Name()) && (c.Agent == nil || team.Same(box.Scope, c.Agent.Scope))
}

// own returns a message that was sent to the caller.
func (d *Request) own(q store.Q, id, verb string) (*mail.Message, error) {
	m, err := find(q, id)
	if err == nil && !d.is(mail.Box{Scope: m.Scope, Name: m.To}) {
		err = fault.Refuse("message %s is to %s, and only its recipient may %s it; you are %s", m.ID, m.To, verb, d.Name()).
			WithHint("write a new one with `handoff send NAME TEXT`")
	}
	return m, err
}
