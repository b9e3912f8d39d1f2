package op

import (
	"context"

	"handoff/internal/core/delivery"
)

func switchRows() []Row { return []Row{Arm, IsArmed, Halt, Resume} }

// Arm turns the handing over of mail on or off, in every scope. It opens the store first, since a new store arms.
var Arm = Op[bool, None]{
	Name: "arm", Who: Everyone, Needs: NeedsTeam,
	Do: func(_ context.Context, r *delivery.Request, on bool) (None, error) {
		return None{}, r.Home.Arm(on)
	},
}

// IsArmed reports whether mail is handed over at all.
var IsArmed = Op[None, bool]{
	Name: "is armed", Who: Everyone, Needs: NeedsHome | NeedsUnix,
	Do: func(_ context.Context, r *delivery.Request, _ None) (bool, error) {
		return r.Home.Armed(), nil
	},
}

// Halt stops the handing over of the scope's mail for a reason, and returns the scope.
var Halt = Op[string, string]{
	Name: "halt", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: func(ctx context.Context, r *delivery.Request, reason string) (string, error) {
		return r.Halt(ctx, reason)
	},
}

// ResumeResult says what Resume found.
type ResumeResult struct {
	Scope     string
	WasHalted bool
}

// Resume lifts the scope's halt. A sandbox may halt, but not resume.
var Resume = Op[None, ResumeResult]{Name: "resume", Who: Everyone, Needs: NeedsTeam, Do: resume}

func resume(_ context.Context, r *delivery.Request, _ None) (ResumeResult, error) {
	if err := r.RequireScope(); err != nil {
		return ResumeResult{}, err
	}
	if r.Home.Halted(r.Scope) == "" {
		return ResumeResult{Scope: r.Scope}, nil
	}
	return ResumeResult{Scope: r.Scope, WasHalted: true}, r.Home.Resume(r.Scope)
}
