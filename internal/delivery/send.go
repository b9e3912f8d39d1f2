package delivery

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"handoff/internal/fault"
	"handoff/internal/mail"
	"handoff/internal/store"
	"handoff/internal/team"
)

// Draft is a message to be sent. With ReplyTo it goes to that message's sender.
type Draft struct {
	To, ReplyTo string
	Body        string
	Type, Ref   string
	Label, Key  string
	Silent      bool
	ForceTarget bool // keep it for a name that no agent has yet
}

// Send commits a message, and returns it with the reason why it waits, if it does.
func (d *Desk) Send(ctx context.Context, draft Draft) (*mail.Message, error) {
	m := &mail.Message{Type: draft.Type, Ref: draft.Ref, Label: draft.Label, Key: cmp.Or(draft.Key, d.Request),
		Body: draft.Body, Silent: draft.Silent, Hops: 1}
	if err := cmp.Or(d.chain(ctx, m), d.noteProgress(ctx, m)); err != nil {
		return nil, err
	}
	if err := d.DB.Write(func(tx store.Q) error { return d.Post(tx, draft, m) }); err != nil {
		return nil, err
	}
	// The message is safe, so a failure to say more about it must not look like a failure to send.
	if a, _ := team.Get(d.DB, m.Scope, m.To); a != nil && m.State == mail.Queued {
		a.Set(d.look(ctx, a, true).state(a))
		m.Held = d.held(a, m)
	} else {
		m.Held = d.held(nil, m)
	}
	return m, nil
}

// Post addresses m as the draft says and queues it, within a transaction of the caller's.
func (d *Desk) Post(tx store.Q, draft Draft, m *mail.Message) (err error) {
	var request *mail.Message
	if draft.ReplyTo != "" {
		if request, err = d.own(tx, draft.ReplyTo, "answer"); err != nil {
			return err
		}
		if team.Same(RemoteBox(request.From, "").Name, team.System) {
			return fault.Refuse("%s is a notice from handoff, and takes no answer", request.ID).Try("write to a teammate with `handoff send NAME TEXT`")
		}
		m.Type = cmp.Or(m.Type, mail.TypeAnswer)
		draft.To, draft.ForceTarget = request.From, true
		if team.Same(request.From, team.File) {
			draft.To = team.User
		}
		d = &Desk{Office: d.Office, Caller: d.Caller, Scope: request.Scope}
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

// splitAddress reads NAME or SCOPE/NAME as written within a scope. An address on another host stays whole, as the name of a box in that scope.
func splitAddress(address, within string) mail.Box {
	if scope, name, crosses := strings.Cut(address, "/"); crosses && mail.Host(address) == "" {
		return mail.Box{Scope: scope, Name: name}
	}
	return mail.Box{Scope: within, Name: address}
}

// address fills in who m is from and to.
func (d *Desk) address(tx store.Q, draft Draft, m *mail.Message) error {
	if strings.Contains(draft.To, "@") {
		return d.addressAbroad(tx, draft, m)
	}
	to := splitAddress(draft.To, d.Scope)
	if to.Scope == "" {
		return d.NeedScope()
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
		if !a.Alive() {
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

func (o *Office) unknown(q store.Q, to mail.Box) error {
	agents, err := team.List(q, to.Scope)
	if err != nil {
		return err
	}
	var live []string
	for _, a := range agents {
		if a.Alive() {
			live = append(live, a.Name)
		}
	}
	refusal := fault.Refuse("scope %s has no agent %q; live agents: %s", to.Scope, to.Name, cmp.Or(strings.Join(live, ", "), "none"))
	if len(live) == 0 {
		return refusal.Try("start it with `handoff start %s=claude`, or add --force-target to keep the mail until it exists", to.Name)
	}
	return refusal.Try("use one of those names or `user`, or add --force-target to keep the mail until %s exists", to.Name)
}

// answered returns the oldest request that an answer with no id settles: one from its recipient, with the same ref.
func (d *Desk) answered(q store.Q, answer *mail.Message) (*mail.Message, error) {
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
		err = fault.Refuse("there is no message %q", id).Try("find its id with `handoff log`")
	}
	return m, err
}

// is reports whether a box is the caller's own. The person's is so in every scope.
func (c Caller) is(box mail.Box) bool {
	return team.Same(box.Name, c.Name()) && (c.Agent == nil || team.Same(box.Scope, c.Agent.Scope))
}

// own returns a message that was sent to the caller.
func (d *Desk) own(q store.Q, id, verb string) (*mail.Message, error) {
	m, err := find(q, id)
	if err == nil && !d.is(mail.Box{Scope: m.Scope, Name: m.To}) {
		err = fault.Refuse("message %s is to %s, and only its recipient may %s it; you are %s", m.ID, m.To, verb, d.Name()).
			Try("write a new one with `handoff send NAME TEXT`")
	}
	return m, err
}

// Close marks a message done without an answer, which wakes nobody. Its recipient may, and so may the person.
func (d *Desk) Close(_ context.Context, id string) (m *mail.Message, err error) {
	err = d.DB.Write(func(tx store.Q) error {
		if m, err = d.own(tx, id, "close"); m == nil || err != nil && !d.Person() {
			return err
		}
		if m.State == mail.Done {
			return nil
		}
		if mail.Host(m.To) != "" {
			return mail.Settle(tx, m, mail.Done, 0, "")
		}
		return mail.Move(tx, mail.Done, m)
	})
	if err != nil {
		return nil, err
	}
	return m, d.describe(m)
}

// Retry queues a message again: a dead one, or one that a rewind took out of the conversation.
func (d *Desk) Retry(_ context.Context, id string) (m *mail.Message, err error) {
	err = d.DB.Write(func(tx store.Q) error {
		if m, err = find(tx, id); err != nil || m.State == mail.Queued {
			return err
		}
		if !d.Person() && !d.is(mail.Box{Scope: m.Scope, Name: m.To}) && !d.is(splitAddress(m.From, m.Scope)) {
			return fault.Refuse("message %s is neither from you nor to you", m.ID).Try("ask %s or the user to retry it", m.From)
		}
		if mail.Host(m.To) != "" {
			return retryAbroad(tx, m)
		}
		if a, err := team.Get(tx, m.Scope, m.To); err != nil || a != nil && m.State == mail.Sent && a.Handover.Mark == m.Mark {
			return err // on its way, and repeated by itself if it stays unproved
		}
		m.Failures, m.Told = 0, ""
		return mail.Move(tx, mail.Queued, m)
	})
	if err != nil {
		return nil, err
	}
	return m, d.describe(m)
}

// Tell queues a notice from handoff itself, unless the box is too full to take it. about is the message that it concerns, if any.
func Tell(tx store.Q, to mail.Box, about *mail.Message, text string) error {
	if team.Same(to.Name, team.File) {
		to.Name = team.User
	}
	count, err := to.Count(tx)
	if err != nil || team.Same(RemoteBox(to.Name, "").Name, team.System) || count.Unread() >= mail.MaxUnread {
		return err
	}
	m := &mail.Message{Scope: to.Scope, To: to.Name, From: team.System, Type: mail.TypeNotice, Body: text, Hops: 1}
	if about != nil {
		m.ReplyTo, m.Thread, m.Ref, m.Cause, m.Hops = about.ID, about.Thread, about.Ref, about.ID, about.Hops+1
	}
	_, err = mail.Add(tx, m)
	return err
}
