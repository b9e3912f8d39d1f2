package op

import (
	"context"

	"handoff/internal/core/delivery"
)

func switchRows() []Row {
	return []Row{Halt}
}

// Halt stops the handing over of the scope's mail, and returns the scope.
var Halt = Op[string, string]{
	Name: "halt", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: func(ctx context.Context, r *delivery.Request, in string) (string, error) {
		return r.Halt(ctx, in)
	},
}
