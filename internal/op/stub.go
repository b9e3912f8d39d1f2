package op

import (
	"context"

	"handoff/internal/core/delivery"
)

// Stub takes the place of every row's work, so that a test can see which rows an entry point asks for, and for whom.
type Stub interface {
	// Do is called in place of the row's function. out points to the row's output.
	Do(row Info, caller delivery.Caller, in, out any) error
	// Refused is told of a row that is not open to its caller.
	Refused(row Info)
}

type stubKey struct{}

// WithStub returns a context under which Run checks each caller as always, and then calls stub in place of the row.
func WithStub(ctx context.Context, stub Stub) context.Context {
	return context.WithValue(ctx, stubKey{}, stub)
}

func stubIn(ctx context.Context) (Stub, bool) {
	stub, ok := ctx.Value(stubKey{}).(Stub)
	return stub, ok
}
