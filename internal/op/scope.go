package op

import (
	"context"
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/team"
	"handoff/internal/work/fileinbox"
	"handoff/internal/work/workspace"
)

func scopeRows() []Row { return []Row{WhoAmI, EnsureScope, Bindings, UntrustedCommand, KeepToLane} }

// Identity is a caller's name in mail, and its scope, which may be "".
type Identity struct{ Name, Scope string }

// WhoAmI returns who the caller is taken to be.
var WhoAmI = Op[None, Identity]{
	Name: "who am i", Who: Everyone, Needs: NeedsCourier,
	Do: func(_ context.Context, r *delivery.Request, _ None) (Identity, error) {
		return Identity{Name: r.Name(), Scope: r.Scope}, nil
	},
}

// EnsureScope gives a folder that is no repository a scope, in which the caller's later operations then run.
var EnsureScope = Op[None, None]{
	Name: "ensure scope", Who: Everyone, Needs: NeedsCourier,
	Do: func(_ context.Context, r *delivery.Request, _ None) (None, error) {
		if r.Scope != "" {
			return None{}, nil
		}
		_, err := workspace.EnsureScope(r, r.Dir)
		return None{}, err
	},
}

// Binding is an agent and its pane, in Pane Handoff's words.
type Binding struct{ Name, Target string }

// Bindings lists the agents of every scope.
var Bindings = Op[None, []Binding]{Name: "bindings", Who: Everyone, Needs: NeedsCourier, Do: bindings}

func bindings(_ context.Context, r *delivery.Request, _ None) ([]Binding, error) {
	agents, err := team.List(r.DB, "")
	if err != nil {
		return nil, fmt.Errorf("list the agents: %w", err)
	}
	var all []Binding
	for _, a := range agents {
		all = append(all, Binding{Name: fileinbox.Binding(a), Target: fileinbox.Target(a)})
	}
	return all, nil
}

// UntrustedCommand describes the project's gate or set-up command if it may not run yet, and otherwise returns "".
var UntrustedCommand = Op[None, string]{
	Name: "untrusted command", Who: Everyone, Needs: NeedsHome | NeedsUnix,
	Do: func(_ context.Context, r *delivery.Request, _ None) (string, error) {
		_, sentence := lane.UntrustedCommand(r.Home, r.Dir)
		return sentence, nil
	},
}
