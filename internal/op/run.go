package op

import (
	"context"
	"encoding/json"
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/op/spool"
	"handoff/internal/platform/fault"
)

// Run runs an operation for the entry's caller: through the spool if the caller is in a sandbox and the row allows
// it, and otherwise in this process. Whichever process runs the row checks the caller first.
func Run[In, Out any](ctx context.Context, e *Entry, o Op[In, Out], in In) (Out, error) {
	var out Out
	if o.Check != nil {
		if err := o.Check(in); err != nil {
			return out, err
		}
	}
	do := func(ctx context.Context, r *delivery.Request) (err error) {
		out, err = o.Do(ctx, r, in)
		return err
	}
	err := call{row: o.Info(), refusal: o.Refusal, in: in, out: &out, do: do}.run(ctx, e)
	return out, err
}

// call is one run of a row. It has no type parameters, so the program holds its code once and not for every row.
type call struct {
	row     Info
	refusal func() error
	in      any
	// out points to the row's output, which do fills in.
	out any
	do  func(context.Context, *delivery.Request) error
}

func (c call) run(ctx context.Context, e *Entry) error {
	if dir := e.Spool(); dir != "" {
		// Only agents have a spool, so this needs no look at the store, which a sandbox could not open.
		if err := c.admit(delivery.KindAgent); err != nil {
			return err
		}
		if c.row.Spool {
			return c.runThroughSpool(ctx, e, dir)
		}
	}
	r, err := e.prepare(c.row.Needs)
	if err != nil {
		return err
	}
	stub, isStubbed := stubIn(ctx)
	if err := c.admit(r.Kind); err != nil {
		if isStubbed {
			stub.Refused(c.row)
		}
		return err
	}
	if c.row.Needs.Has(NeedsCourier) {
		e.StartCourier()
	}
	if e.onBehalf {
		ctx = r.OnBehalf(ctx)
	}
	if isStubbed {
		return stub.Do(c.row, r.Caller, c.in, c.out)
	}
	return c.do(ctx, r)
}

// admit refuses a kind of caller that the row is not open to.
func (c call) admit(kind delivery.Kind) error {
	switch {
	case !kind.IsValid():
		return fault.Refuse("%q was asked for by a caller of no known kind", c.row.Name)
	case c.row.Who.Has(kind):
		return nil
	case c.refusal != nil:
		return c.refusal()
	}
	return fault.Refuse("%s may not run %q", kind, c.row.Name).WithHint("ask the user to run it")
}

func (c call) runThroughSpool(ctx context.Context, e *Entry, dir string) error {
	data, err := json.Marshal(c.in)
	if err != nil {
		return fmt.Errorf("encode the input of %s: %w", c.row.Name, err)
	}
	_, session := delivery.SessionIn(e.options.Env)
	answer, err := spool.Call(ctx, dir, spool.Request{Op: c.row.Name, Scope: e.options.Scope, Session: session, In: data})
	if err != nil {
		return err
	}
	if err := json.Unmarshal(answer, c.out); err != nil {
		return fmt.Errorf("decode the courier's answer to %s: %w", c.row.Name, err)
	}
	return nil
}
