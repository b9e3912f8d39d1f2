package op

import (
	"context"

	"handoff/internal/core/delivery"
)

// Trace is told of each operation whose caller has been admitted, just before it runs.
type Trace func(name string, caller delivery.Caller)

type traceKey struct{}

// WithTrace returns a context under which Run reports to trace. Tests use it to see that an entry point goes through the table.
func WithTrace(ctx context.Context, trace Trace) context.Context {
	return context.WithValue(ctx, traceKey{}, trace)
}

func traceRun(ctx context.Context, name string, caller delivery.Caller) {
	if trace, ok := ctx.Value(traceKey{}).(Trace); ok {
		trace(name, caller)
	}
}
