package op

import (
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/storage/store"
	"handoff/internal/work/install"
	"handoff/internal/work/panemail"
)

// Planning and applying are separate rows, since the person is asked between them. Most rows here open no store, so that
// they work on a machine whose store is missing or damaged.
func installRows() []Row {
	return []Row{PlanSetup, ApplySetup, ImportOldMail, PlanUninstall, ApplyUninstall, FindLeftovers, CheckMachine, TryWrite, CheckAgents}
}

// OldNames are the commands of the older tools that this program answers to.
type OldNames []string

// SetupInput chooses what setup installs.
type SetupInput struct {
	install.Options
	OldNames OldNames
}

// PlanSetup works out what setup would change.
var PlanSetup = Op[SetupInput, *install.Plan]{
	Name: "plan setup", Who: Everyone, Needs: NeedsHome | NeedsUnix,
	Do: func(_ context.Context, r *delivery.Request, in SetupInput) (*install.Plan, error) {
		m, err := install.NewMachine(r.Home, r.Dir, r.Env, in.OldNames)
		if err != nil {
			return nil, err
		}
		return m.Setup(in.Options)
	},
}

// ApplySetup writes the files of a plan, and brings its steps up to date.
var ApplySetup = Op[*install.Plan, None]{
	Name: "apply setup", Who: Everyone, Needs: NeedsHome | NeedsUnix,
	Do: func(ctx context.Context, _ *delivery.Request, plan *install.Plan) (None, error) {
		return None{}, plan.Apply(ctx)
	},
}

// PlanUninstall works out what uninstall would give back and stop.
var PlanUninstall = Op[OldNames, *install.Plan]{
	Name: "plan uninstall", Who: Everyone, Needs: NeedsHome | NeedsUnix,
	Do: func(_ context.Context, r *delivery.Request, names OldNames) (*install.Plan, error) {
		m, err := install.NewMachine(r.Home, r.Dir, r.Env, names)
		if err != nil {
			return nil, err
		}
		return m.Uninstall()
	},
}

// ApplyUninstall gives back the files of a plan, and stops what runs.
var ApplyUninstall = Op[*install.Plan, None]{
	Name: "apply uninstall", Who: Everyone, Needs: NeedsHome | NeedsUnix,
	Do: func(ctx context.Context, _ *delivery.Request, plan *install.Plan) (None, error) {
		return None{}, plan.Undo(ctx)
	},
}

// FindLeftovers names what would hide or race handoff.
var FindLeftovers = Op[OldNames, []install.Finding]{
	Name: "find leftovers", Who: Everyone, Needs: NeedsHome | NeedsUnix,
	Do: func(ctx context.Context, r *delivery.Request, names OldNames) ([]install.Finding, error) {
		m, err := install.NewMachine(r.Home, r.Dir, r.Env, names)
		if err != nil {
			return nil, err
		}
		return m.Leftovers(ctx), nil
	},
}

// CheckMachine checks programs, clients, store and courier. Its output says whether the store can be used.
var CheckMachine = Op[install.CheckOptions, bool]{
	Name: "check machine", Who: Everyone, Needs: NeedsHome | NeedsUnix,
	Do: func(ctx context.Context, r *delivery.Request, in install.CheckOptions) (bool, error) {
		m, err := install.NewMachine(r.Home, r.Dir, r.Env, nil)
		if err != nil {
			return false, err
		}
		return m.Check(ctx, in), nil
	},
}

// ImportOldMail queues the unread mail of the older tools.
var ImportOldMail = Op[panemail.OldMail, None]{
	Name: "import old mail", Who: Everyone, Needs: NeedsTeam,
	Do: func(ctx context.Context, r *delivery.Request, old panemail.OldMail) (None, error) {
		return None{}, old.Import(ctx, r.Service)
	},
}

// TryWrite commits an empty transaction, which shows that the store can be written.
var TryWrite = Op[None, None]{
	Name: "try write", Who: Everyone, Needs: NeedsTeam,
	Do: func(_ context.Context, r *delivery.Request, _ None) (None, error) {
		return None{}, r.DB.Write(func(store.Q) error { return nil })
	},
}

// CheckAgents says why each message waits, and which agents wait for a person.
var CheckAgents = Op[install.AgentCheckOptions, []install.Finding]{
	Name: "check agents", Who: Everyone, Needs: NeedsTeam,
	Do: func(ctx context.Context, r *delivery.Request, in install.AgentCheckOptions) ([]install.Finding, error) {
		return install.CheckAgents(ctx, r, in), nil
	},
}
