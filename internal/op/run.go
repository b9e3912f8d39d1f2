package op

import (
	"context"
	"encoding/json"
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/op/spool"
)

// Run runs an operation for the entry's caller: through the spool if the caller is in a sandbox and the row allows
// it, and otherwise in this process. Whichever process runs the row checks the caller first.
func Run[In, Out any](ctx context.Context, e *Entry, o Op[In, Out], in In) (Out, error) {
	var none Out
	if o.Check != nil {
		if err := o.Check(in); err != nil {
			return none, err
		}
	}
	if dir := e.Spool(); dir != "" {
		// Only agents have a spool, so this needs no look at the store, which a sandbox could not open.
		if err := o.admit(delivery.KindAgent); err != nil {
			return none, err
		}
		if o.Spool {
			return runThroughSpool(ctx, e, dir, o, in)
		}
	}
	r, err := e.prepare(o.Needs)
	if err != nil {
		return none, err
	}
	stub, isStubbed := stubIn(ctx)
	if err := o.admit(r.Kind); err != nil {
		if isStubbed {
			stub.Refused(o.Info())
		}
		return none, err
	}
	if o.Needs.Has(NeedsCourier) {
		e.StartCourier()
	}
	if e.onBehalf {
		ctx = r.OnBehalf(ctx)
	}
	if isStubbed {
		var out Out
		err := stub.Do(o.Info(), r.Caller, in, &out)
		return out, err
	}
	return o.Do(ctx, r, in)
}

func runThroughSpool[In, Out any](ctx context.Context, e *Entry, dir string, o Op[In, Out], in In) (Out, error) {
	var out Out
	data, err := json.Marshal(in)
	if err != nil {
		return out, fmt.Errorf("encode the input of %s: %w", o.Name, err)
	}
	_, session := delivery.SessionIn(e.options.Env)
	answer, err := spool.Call(ctx, dir, spool.Request{Op: o.Name, Scope: e.options.Scope, Session: session, In: data})
	if err != nil {
		return out, err
	}
	if err := json.Unmarshal(answer, &out); err != nil {
		return out, fmt.Errorf("decode the courier's answer to %s: %w", o.Name, err)
	}
	return out, nil
}
