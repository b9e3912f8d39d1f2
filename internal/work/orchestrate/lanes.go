package orchestrate

import (
	"context"
	"slices"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
)

// openRepo opens the lanes at the caller's directory for a command that needs no team.
func openRepo(ctx context.Context, r *delivery.Request, local Local) (*lane.Repo, error) {
	repo, err := lane.Open(ctx, r.Home, r.Dir)
	if err != nil {
		return nil, err
	}
	local.warn(slices.Concat(repo.LanesFile.Problems, repo.TakeNotices()))
	return repo, nil
}

// AddOptions describe one lane to make.
type AddOptions struct {
	lane.Spec
	// From is where a new branch starts, if not at the integration branch.
	From string
	// Issue, if set, is marked on the lane.
	Issue  string
	DryRun bool
	Local  Local
}

// Add makes a lane, or finishes one whose set-up failed.
func Add(ctx context.Context, r *delivery.Request, opts AddOptions) (lane.CreateResult, error) {
	repo, err := openRepo(ctx, r, opts.Local)
	if err != nil {
		return lane.CreateResult{}, err
	}
	if opts.Issue != "" {
		if err := repo.CheckIssue(ctx, opts.Issue); err != nil {
			return lane.CreateResult{}, err
		}
	}
	create := lane.CreateOptions{Lanes: []lane.Spec{opts.Spec}, From: opts.From, DryRun: opts.DryRun, Output: opts.Local.Output}
	made, err := repo.Create(ctx, create)
	opts.Local.warn(repo.TakeNotices())
	for _, m := range made {
		opts.Local.warn(m.Notes)
	}
	if err != nil {
		return lane.CreateResult{}, err
	}
	if opts.Issue == "" || opts.DryRun {
		return made[0], nil
	}
	return made[0], lane.SetIssue(made[0].Dir, opts.Issue)
}

// CloseOptions name the lane to close.
type CloseOptions struct {
	lane.CloseOptions
	Lane  string
	Local Local
}

// Close removes a lane, unless anything would be lost.
func Close(ctx context.Context, r *delivery.Request, opts CloseOptions) (lane.CloseResult, error) {
	repo, err := openRepo(ctx, r, opts.Local)
	if err != nil {
		return lane.CloseResult{}, err
	}
	closed, err := repo.Close(ctx, opts.Lane, opts.CloseOptions)
	opts.Local.warn(repo.TakeNotices())
	return closed, err
}

// SweepOptions say when a lane is stale.
type SweepOptions struct {
	// Cutoff is the time since which a fresh lane has changed.
	Cutoff    time.Time
	AskGitHub bool
	Local     Local
}

// Sweep says which lanes have gone stale.
func Sweep(ctx context.Context, r *delivery.Request, opts SweepOptions) ([]lane.SweepResult, error) {
	repo, err := openRepo(ctx, r, opts.Local)
	if err != nil {
		return nil, err
	}
	results, warning := repo.Sweep(ctx, opts.Cutoff, opts.AskGitHub)
	if warning != nil {
		opts.Local.warn([]string{"issues were left out: " + warning.Error()})
	}
	return results, nil
}

// ConflictsOptions are the options of Conflicts.
type ConflictsOptions struct {
	// Lanes, if there are any, leave out the clashes in which none of them takes part.
	Lanes []string
	Local Local
}

// Conflicts predicts which lanes will collide.
func Conflicts(ctx context.Context, r *delivery.Request, opts ConflictsOptions) ([]lane.Clash, error) {
	repo, err := openRepo(ctx, r, opts.Local)
	if err != nil {
		return nil, err
	}
	var named []string
	for _, name := range opts.Lanes {
		l, err := repo.Find(name)
		if err != nil {
			return nil, err
		}
		named = append(named, l.Name)
	}
	opts.Local.warn(repo.Warnings())
	return repo.Conflicts(ctx, named...)
}
