// Package spool lets a sandboxed agent, which can write only to its own spool directory, have the courier run its commands.
package spool

import (
	"context"
	"encoding/json"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/platform/fault"
)

// Op is work that a command asks for, at the caller's own desk or through the spool. It runs outside the
// sandbox, so by default it runs no configured command, sends no keys and opens no path that its caller names.
type Op[In, Out any] struct {
	Name string
	Run  func(*delivery.Request, context.Context, In) (Out, error)
}

// The ops of mail.
var (
	Send    = Op[delivery.Draft, *mail.Message]{"send", (*delivery.Request).Send}
	Wait    = Op[delivery.WaitOptions, delivery.WaitResult]{"wait", (*delivery.Request).Wait}
	Close   = Op[string, *mail.Message]{"done", (*delivery.Request).Close}
	Retry   = Op[string, *mail.Message]{"retry", (*delivery.Request).Retry}
	Show    = Op[string, *mail.Message]{"show", (*delivery.Request).Show}
	Inbox   = Op[delivery.FetchOptions, delivery.FetchResult]{"inbox", (*delivery.Request).Inbox}
	Confirm = Op[delivery.Receipt, struct{}]{"confirm", (*delivery.Request).Confirm}
	Log     = Op[delivery.LogOptions, delivery.LogResult]{"log", (*delivery.Request).Log}
	Status  = Op[struct{}, delivery.Status]{"status", (*delivery.Request).Status}
	Halt    = Op[string, string]{"halt", (*delivery.Request).Halt}
)

// Handler is an Op of any types.
type Handler interface {
	name() string
	handle(ctx context.Context, d *delivery.Request, in json.RawMessage) (any, error)
}

// MailOps lists the ops of mail.
func MailOps() []Handler {
	return []Handler{Send, Wait, Close, Retry, Show, Inbox, Confirm, Log, Status, Halt}
}

func (op Op[In, Out]) name() string { return op.Name }

func (op Op[In, Out]) handle(ctx context.Context, d *delivery.Request, data json.RawMessage) (any, error) {
	var in In
	if err := json.Unmarshal(data, &in); err != nil {
		return nil, errGarbled()
	}
	return op.Run(d, ctx, in)
}

func errGarbled() error {
	return fault.Refuse("the courier does not understand this request").WithHint("ask the user to run `handoff courier stop`, so that an up-to-date one starts")
}

// A request is NAME.req, which the courier renames to NAME.run when it takes it, and answers in NAME.ans.
const (
	asked    = ".req"
	taken    = ".run"
	answered = ".ans"
)

type request struct {
	Op      string
	Scope   string
	Session string
	In      json.RawMessage
}

type answer struct {
	Out               json.RawMessage
	Exit              int
	Error, Code, Hint string
}
