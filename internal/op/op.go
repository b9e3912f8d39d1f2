// Package op holds the one table of operations, and the one function that runs them.
//
// An operation is a row: a name, who may call it, what it needs, and a function. Each family of rows has a file here,
// and Table joins them. The command line, the older tools' commands, the MCP server, the dashboard and the spool
// only parse and print, and hand a row to Run.
package op

import (
	"context"
	"encoding/json"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/op/spool"
)

// Op is one row of the table. Rows are plain literals, so they cost nothing at start-up.
type Op[In, Out any] struct {
	// Name is unique in the table. The spool carries it between releases, so a spooled row's name never changes.
	Name string
	// Who may call it. Refusal, if set, is what the others are told.
	Who     Callers
	Refusal func() error
	// Needs says what Run prepares before it calls Do.
	Needs Needs
	// Spool lets a sandboxed agent have the courier run it. In and Out then travel as JSON, and Do runs outside the
	// sandbox: for a Sandboxed caller it must run no command that the person has not allowed, send no keys and open no
	// path that In names.
	// A row without Spool runs inside the sandbox, with only the sandbox's rights.
	Spool bool
	// Check, if set, refuses bad input before anything is opened. It runs on both sides of the spool.
	Check func(In) error
	// Do is the work. Only Run calls it.
	Do func(ctx context.Context, r *delivery.Request, in In) (Out, error)
}

// None is the input or output of a row that has none.
type None = struct{}

// Callers is a set of kinds of caller.
type Callers uint8

// The sets of callers. The courier is in none but its own, so a row has to name it.
const (
	People   Callers = 1 << delivery.KindPerson
	Agents   Callers = 1 << delivery.KindAgent
	Guests   Callers = 1 << delivery.KindGuest
	Courier  Callers = 1 << delivery.KindCourier
	Everyone         = People | Agents | Guests
)

// Has reports whether a kind of caller is in the set.
func (c Callers) Has(kind delivery.Kind) bool { return c&(1<<kind) != 0 }

// Needs is a set of things that a row needs. A row that needs nothing gets a request with no Service, and works on
// every system. Without NeedsStore the caller is not looked up, so the row must be open to Everyone.
type Needs uint8

// What a row may need.
const (
	// NeedsHome gives the request a Service with a Home. Nothing is created in it.
	NeedsHome Needs = 1 << iota
	// NeedsUnix refuses native Windows.
	NeedsUnix
	storeBit
	courierBit

	// NeedsStore opens or creates the store, looks up the caller and picks the scope.
	NeedsStore = NeedsHome | storeBit
	// NeedsTeam is for work on agents, terminals or lanes.
	NeedsTeam = NeedsStore | NeedsUnix
	// NeedsCourier also starts the courier, unless it runs.
	NeedsCourier = NeedsTeam | courierBit
)

// Has reports whether all of part is needed.
func (n Needs) Has(part Needs) bool { return n&part == part }

// Info is what a row declares, without its types.
type Info struct {
	Name  string
	Who   Callers
	Needs Needs
	Spool bool
}

// Row is an Op of any types.
type Row interface {
	Info() Info
	runJSON(ctx context.Context, e *Entry, in json.RawMessage) (any, error)
}

// Table lists every operation.
func Table() []Row {
	return slices.Concat(
		mailRows(), switchRows(), scopeRows(), completionRows(), paneMailRows(), bridgeRows(), overviewRows(),
		reviewRows(), relayRows(), laneRows(), teamRows(),
		briefRows(), decisionRows(), successionRows(), schedulerRows(), taskRows(), trashRows(), costRows(), installRows(),
	)
}

// Info returns what the row declares.
func (o Op[In, Out]) Info() Info {
	return Info{Name: o.Name, Who: o.Who, Needs: o.Needs, Spool: o.Spool}
}

// runJSON is Run for input that has come through the spool.
func (o Op[In, Out]) runJSON(ctx context.Context, e *Entry, data json.RawMessage) (any, error) {
	var in In
	if err := json.Unmarshal(data, &in); err != nil {
		return nil, spool.NotUnderstood()
	}
	return Run(ctx, e, o, in)
}
