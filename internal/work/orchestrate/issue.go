package orchestrate

import (
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/platform/fault"
)

// IssueMark is the issue of a lane.
type IssueMark struct {
	Lane  string `json:"lane"`
	Issue string `json:"issue"`
}

// IssueOptions set or clear a lane's issue. With neither, the mark is only read.
type IssueOptions struct {
	IssueMark
	Clear bool
	Local Local `json:"-"`
}

// Check refuses options that both set and clear the mark.
func (opts IssueOptions) Check() error {
	if opts.Issue != "" && opts.Clear {
		return fault.Refuse("there is both an issue and --clear").WithHint("give one of them")
	}
	return nil
}

// MarkIssue returns the lane's mark as it is afterwards.
func MarkIssue(ctx context.Context, r *delivery.Request, opts IssueOptions) (IssueMark, error) {
	w, err := open(ctx, r, opts.Local)
	if err != nil {
		return IssueMark{}, err
	}
	defer w.close()
	l, err := w.find(opts.Lane)
	if err != nil {
		return IssueMark{}, err
	}
	if err := w.repo.CheckPresent(l); err != nil {
		return IssueMark{}, err
	}
	if opts.Issue != "" {
		if err := w.repo.CheckIssue(ctx, opts.Issue); err != nil {
			return IssueMark{}, err
		}
	}
	if opts.Issue != "" || opts.Clear {
		if err := lane.SetIssue(l.Dir, opts.Issue); err != nil {
			return IssueMark{}, err
		}
		r.Home.Announce()
	}
	return IssueMark{Lane: l.Name, Issue: l.Issue()}, nil
}

// ClaimOptions name a lane and an issue, by its number or its URL.
type ClaimOptions struct {
	lane.ClaimOptions
	Lane, Issue string
	Local       Local
}

// Claim labels an issue on GitHub as a lane's.
func Claim(ctx context.Context, r *delivery.Request, opts ClaimOptions) (lane.ClaimResult, error) {
	if _, err := lane.ParseIssue(opts.Issue); err != nil {
		return lane.ClaimResult{}, err
	}
	repo, err := openRepo(ctx, r, opts.Local)
	if err != nil {
		return lane.ClaimResult{}, err
	}
	claimed, err := repo.Claim(ctx, opts.Lane, opts.Issue, opts.ClaimOptions)
	if err != nil {
		return lane.ClaimResult{}, err
	}
	if !opts.DryRun {
		r.Home.Announce()
	}
	return claimed, nil
}
