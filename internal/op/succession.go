package op

import (
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
	"handoff/internal/work/search"
	"handoff/internal/work/succession"
)

func successionRows() []Row {
	return []Row{Next, LaunchSuccessor, Chain, ImportChain, Search}
}

// Next writes the document from which a fresh session goes on. A sandboxed agent can write only its own.
var Next = Op[succession.WriteOptions, *succession.Handoff]{
	Name: "next", Who: Everyone, Needs: NeedsStore, Spool: true,
	Check: func(in succession.WriteOptions) error { return succession.CheckDeferred(in.Launch.Deferred) },
	Do:    succession.Write,
}

// SuccessorLaunch is the input of LaunchSuccessor.
type SuccessorLaunch struct {
	Handoff *succession.Handoff // Next returned it, in this process.
	Options succession.LaunchOptions
}

// LaunchSuccessor starts the session that goes on from a document.
var LaunchSuccessor = Op[SuccessorLaunch, succession.LaunchResult]{
	Name: "next launch", Who: Everyone, Needs: NeedsStore,
	Do: func(ctx context.Context, r *delivery.Request, in SuccessorLaunch) (succession.LaunchResult, error) {
		if in.Handoff == nil {
			return succession.LaunchResult{}, fault.Refuse("there is no document to launch").WithHint("write one with `handoff next`")
		}
		return in.Handoff.Launch(ctx, r, in.Options)
	},
}

// Chain returns the sessions of each line of work.
var Chain = Op[succession.ChainOptions, []*succession.Node]{
	Name: "chain", Who: Everyone, Needs: NeedsStore, Spool: true,
	Do: func(_ context.Context, r *delivery.Request, in succession.ChainOptions) ([]*succession.Node, error) {
		return succession.Chain(r, in)
	},
}

// ImportChain imports the session_chain.db at a path, or with no path the one in its usual place.
var ImportChain = Op[string, succession.ImportResult]{
	Name: "chain import", Who: Everyone, Needs: NeedsStore,
	Do: func(_ context.Context, r *delivery.Request, path string) (succession.ImportResult, error) {
		return succession.Import(r, path)
	},
}

// Search finds words in what the scope has recorded. A sandboxed agent can search only its own scope.
var Search = Op[search.Options, search.Result]{
	Name: "search", Who: Everyone, Needs: NeedsStore, Spool: true,
	Check: search.Options.Check,
	Do:    search.Search,
}
