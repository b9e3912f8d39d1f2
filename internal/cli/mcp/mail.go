package mcp

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/work/workspace"
)

// Most clients give up on a tool after a minute.
const (
	defaultWait = 50 * time.Second
	longestWait = 9 * time.Minute
)

// content is what send, reply and ask share.
type content struct {
	Text string `json:"text"`
	Ref  string `json:"ref,omitempty" jsonschema:"what it concerns, such as an issue number"`
	Key  string `json:"key,omitempty" jsonschema:"makes the call repeatable: the same key sends once"`
}

type sendInput struct {
	To string `json:"to" jsonschema:"NAME, SCOPE/NAME or user"`
	content
	Type   string `json:"type,omitempty" jsonschema:"note (the default), task, question, status or done; a task or question is owed an answer"`
	Silent bool   `json:"silent,omitempty" jsonschema:"wake nobody; it comes with the recipient's next turn"`
}

type replyInput struct {
	ID string `json:"id" jsonschema:"the message to answer"`
	content
	Type string `json:"type,omitempty" jsonschema:"answer (the default); status or question leaves a request open"`
}

type askInput struct {
	To string `json:"to" jsonschema:"NAME, SCOPE/NAME or user"`
	content
	Wait uint16 `json:"wait_seconds,omitempty" jsonschema:"50 by default"`
}

type inboxInput struct {
	Name string `json:"name,omitempty" jsonschema:"another agent, whose mail you can only peek at"`
	Peek bool   `json:"peek,omitempty" jsonschema:"leave the mail unread"`
	Wait uint16 `json:"wait_seconds,omitempty" jsonschema:"wait for mail if there is none"`
}

type idInput struct {
	ID string `json:"id" jsonschema:"a message's id"`
}

type claimInput struct {
	Name string `json:"name"`
}

func (s *server) addMailTools() {
	add(s, "status", reads, "Show your own name (you), and each teammate's state and unread mail.",
		func(ctx context.Context, c call, in struct{}) (any, error) {
			return op.Run(ctx, c.entry, op.Status, in)
		})
	add(s, "claim", writes, "Take a free name in the team, so that this session gets its mail and signs with it.", claim)
	add(s, "send", writes, "Send a message to a teammate, who cannot see your chat. An answer comes to you as mail.",
		func(ctx context.Context, c call, in sendInput) (any, error) {
			return in.send(ctx, c, delivery.Draft{To: in.To, Type: cmp.Or(in.Type, mail.TypeNote), Silent: in.Silent})
		})
	add(s, "reply", writes, "Answer a message that was sent to you, and mark it done.",
		func(ctx context.Context, c call, in replyInput) (any, error) {
			return in.send(ctx, c, delivery.Draft{ReplyTo: in.ID, Type: cmp.Or(in.Type, mail.TypeAnswer)})
		})
	add(s, "ask", writes, "Send a question and wait for its answer.", s.ask)
	add(s, "done", writes, "Close a message that was sent to you, without an answer.",
		func(ctx context.Context, c call, in idInput) (any, error) {
			return op.Run(ctx, c.entry, op.Done, in.ID)
		})
	add(s, "inbox", writes, "Fetch your unread mail. In a client with handoff's hooks it comes by itself, so do not poll there.", s.inbox)
	add(s, "show", reads, "Show a message whole, with its state.",
		func(ctx context.Context, c call, in idInput) (any, error) {
			return op.Run(ctx, c.entry, op.Show, in.ID)
		})
}

// claim takes no live agent's name and lets no held mail in: those are the user's to decide.
func claim(ctx context.Context, c call, in claimInput) (any, error) {
	claimed, err := op.Run(ctx, c.entry, op.ClaimName, workspace.ClaimOptions{Name: in.Name})
	if err != nil {
		return nil, err
	}
	briefing := claimed.Briefing + "\nThese commands are also tools of this server, under the same names."
	if claimed.Agent.Client == delivery.ToolsOnly {
		briefing += " But this client cannot be rung: mail comes only when you call inbox, which can wait for it."
	}
	return text(briefing), nil
}

func (m content) send(ctx context.Context, c call, draft delivery.Draft) (*mail.Message, error) {
	draft.Body, draft.Ref, draft.Key = m.Text, m.Ref, m.Key
	sent, err := op.Run(ctx, c.entry, op.Send, draft)
	if err != nil {
		return nil, err
	}
	sent.Body = "" // The model has just written it.
	return sent, nil
}

func waitTime(seconds uint16) time.Duration {
	return min(time.Duration(seconds)*time.Second, longestWait)
}

func (s *server) ask(ctx context.Context, c call, in askInput) (any, error) {
	m, err := in.send(ctx, c, delivery.Draft{To: in.To, Type: mail.TypeQuestion})
	if err != nil {
		return nil, err
	}
	options := delivery.WaitOptions{ID: m.ID, State: mail.Done, Answer: true, Timeout: cmp.Or(waitTime(in.Wait), defaultWait)}
	w, err := op.Run(ctx, c.entry, op.Wait, options)
	if err != nil { // The question is sent, so this must not look like a failure to send.
		w.Early = err.Error()
	}
	switch {
	case w.Early != "":
		return text(fmt.Sprintf("Question %s is sent, and the wait ended: %s. Do not send it again: the answer comes as mail.", m.ID, w.Early)), nil
	case len(w.Answer.Messages) == 0:
		return text(fmt.Sprintf("Question %s was closed without an answer.", m.ID)), nil
	}
	w.Answer.Text = cmp.Or(w.Answer.Text, w.Answer.Messages[len(w.Answer.Messages)-1].Body)
	return s.mailResult(ctx, c, w.Answer), nil
}

func (s *server) inbox(ctx context.Context, c call, in inboxInput) (any, error) {
	got, err := op.Run(ctx, c.entry, op.Inbox, delivery.FetchOptions{Name: in.Name, Peek: in.Peek, Framed: true, Wait: waitTime(in.Wait)})
	switch {
	case err != nil && fault.Of(err).Exit == fault.WaitEnded:
		return text("No unread mail: " + err.Error() + "."), nil
	case err != nil:
		return nil, err
	case len(got.Messages) == 0:
		return text("No unread mail."), nil
	}
	return s.mailResult(ctx, c, got), nil
}
