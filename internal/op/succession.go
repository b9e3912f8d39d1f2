package op

import (
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/work/succession"
)

func successionRows() []Row {
	return []Row{Next, Chain}
}

// Next writes the document for the caller's successor.
var Next = Op[succession.WriteOptions, *succession.Handoff]{
	Name: "next", Who: Everyone, Needs: NeedsStore, Spool: true,
	Do: succession.WriteOwn,
}

// Chain returns the sessions of each line of work.
var Chain = Op[succession.ChainOptions, []*succession.Node]{
	Name: "chain", Who: Everyone, Needs: NeedsStore, Spool: true,
	Do: func(_ context.Context, r *delivery.Request, in succession.ChainOptions) ([]*succession.Node, error) {
		return succession.Chain(r, succession.ChainOptions{Word: in.Word})
	},
}
