package op

import (
	"context"
	"time"

	"handoff/internal/brief"
	"handoff/internal/brief/export"
	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/home"
)

// A brief is made from the caller's project alone, so its rows need no store and run inside a sandbox.
func briefRows() []Row {
	return []Row{InitSession, Export, Diff, BriefStatus, ValidateBrief, WatchBrief}
}

// inProject runs work in the project that holds the caller's directory. progress may be nil.
func inProject[Out any](ctx context.Context, r *delivery.Request, progress brief.Progress, work func(*brief.Project) (Out, error)) (Out, error) {
	var none Out
	p, err := export.Open(ctx, home.OrNone(r.Env.Get), r.Dir)
	if err != nil {
		return none, err
	}
	defer p.Close()
	p.Progress = progress
	out, err := work(p)
	if err != nil && ctx.Err() != nil {
		// The error would only say that git was killed.
		return none, fault.Refuse("interrupted")
	}
	return out, err
}

// InitInput is the input of InitSession.
type InitInput struct {
	Force    bool
	Progress brief.Progress `json:"-"`
}

// InitSession marks the project's files as the start of later briefs.
var InitSession = Op[InitInput, brief.InitResult]{
	Name: "init",
	Who:  Everyone,
	Do: func(ctx context.Context, r *delivery.Request, in InitInput) (brief.InitResult, error) {
		return inProject(ctx, r, in.Progress, func(p *brief.Project) (brief.InitResult, error) {
			return p.Init(ctx, in.Force)
		})
	},
}

// ExportInput is the input of Export.
type ExportInput struct {
	export.Options
	Progress brief.Progress `json:"-"`
}

// Export builds a brief, and writes it unless its Output is export.Stdout.
var Export = Op[ExportInput, *export.Result]{
	Name: "export",
	Who:  Everyone,
	Do: func(ctx context.Context, r *delivery.Request, in ExportInput) (*export.Result, error) {
		return inProject(ctx, r, in.Progress, func(p *brief.Project) (*export.Result, error) {
			return export.Run(ctx, p, in.Options)
		})
	},
}

// DiffInput is the input of Diff.
type DiffInput struct {
	export.DiffOptions
	Progress brief.Progress `json:"-"`
}

// Diff lists the changes that a brief covers, uncut.
var Diff = Op[DiffInput, export.DiffResult]{
	Name: "diff",
	Who:  Everyone,
	Do: func(ctx context.Context, r *delivery.Request, in DiffInput) (export.DiffResult, error) {
		return inProject(ctx, r, in.Progress, func(p *brief.Project) (export.DiffResult, error) {
			return export.Diff(ctx, p, r.Dir, in.DiffOptions)
		})
	},
}

// BriefStatus counts the changes since init. Its result is nil if the project has no session.
var BriefStatus = Op[None, *export.Status]{
	Name: "brief status",
	Who:  Everyone,
	Do: func(ctx context.Context, r *delivery.Request, _ None) (*export.Status, error) {
		return export.StatusOf(ctx, home.OrNone(r.Env.Get), r.Dir)
	},
}

// ValidateBrief checks the text of a HANDOFF.md against the schema, and against the history of the caller's project.
var ValidateBrief = Op[export.ValidateOptions, export.ValidateResult]{
	Name: "validate",
	Who:  Everyone,
	Do: func(ctx context.Context, r *delivery.Request, options export.ValidateOptions) (export.ValidateResult, error) {
		return export.Validate(ctx, home.OrNone(r.Env.Get), r.Dir, options, time.Now()), nil
	},
}

// WatchBrief reports on, starts, stops or runs the watcher that keeps HANDOFF.md up to date.
var WatchBrief = Op[export.WatchOptions, export.WatchResult]{
	Name: "watch",
	Who:  Everyone,
	Do: func(ctx context.Context, r *delivery.Request, options export.WatchOptions) (export.WatchResult, error) {
		return inProject(ctx, r, nil, func(p *brief.Project) (export.WatchResult, error) {
			return export.ControlWatcher(ctx, p, r.Env, options)
		})
	},
}
