package orchestrate

import (
	"context"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
)

// ListOptions are the options of List.
type ListOptions struct {
	Local Local `json:"-"`
}

// Row is a lane in a list.
type Row struct {
	lane.Lane
	Agents []string `json:"agents"`
	Issue  string   `json:"issue"`
	Ahead  int      `json:"ahead"`
	Behind int      `json:"behind"`
	// Dirty counts the uncommitted files.
	Dirty int `json:"dirty"`
}

// ListResult is the lanes, and what could not be read.
type ListResult struct {
	Rows     []Row
	Problems []string
}

// List describes every lane, those that only LANES.md has included.
func List(ctx context.Context, r *delivery.Request, opts ListOptions) (ListResult, error) {
	w, err := open(ctx, r, opts.Local)
	if err != nil {
		return ListResult{}, err
	}
	defer w.close()
	base, err := w.repo.Integration(ctx)
	if err != nil {
		return ListResult{}, err
	}
	result := ListResult{Problems: slices.Concat(w.repo.Warnings(), w.repo.LanesFile.Problems)}
	for _, l := range slices.Concat(w.repo.Lanes, w.repo.WithoutWorktree()) {
		agents, err := w.agentsIn(l)
		if err != nil {
			return ListResult{}, err
		}
		row := Row{Lane: l, Agents: []string{}}
		for _, a := range agents {
			row.Agents = append(row.Agents, a.Address(r.Scope))
		}
		result.Rows = append(result.Rows, row)
	}
	// The first rows are the worktrees. One that git cannot read is a problem, and does not fail the list.
	failures := make([]error, len(w.repo.Lanes))
	err = lane.InParallel(len(w.repo.Lanes), func(i int) error {
		failures[i] = w.measure(ctx, &result.Rows[i], base)
		return ctx.Err()
	})
	for _, failure := range failures {
		if failure != nil {
			result.Problems = append(result.Problems, failure.Error())
		}
	}
	return result, err
}

// measure fills in what git and the disk say of a row's lane.
func (w *work) measure(ctx context.Context, row *Row, base lane.Branch) error {
	row.Issue = row.Lane.Issue()
	row.Ahead, row.Behind, _ = w.repo.Distance(ctx, row.Head, base.Commit) // A branch without a commit has no distance.
	changes, err := w.repo.Changes(ctx, row.Lane)
	row.Dirty = len(changes.Work)
	return err
}
