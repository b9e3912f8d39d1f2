package orchestrate

import (
	"context"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/platform/fault"
)

// CommitOptions describe a commit in the caller's lane.
type CommitOptions struct {
	Message string
	// Paths are absolute. If there are any, only what lies under them is committed.
	Paths []string
	Local Local `json:"-"`
}

// CommitResult is a commit.
type CommitResult struct {
	Lane   string   `json:"lane"`
	Commit string   `json:"commit"`
	Files  []string `json:"files"`
}

// Commit commits the caller's lane, also for an agent whose sandbox forbids .git. For a sandbox it never moves the integration branch.
func Commit(ctx context.Context, r *delivery.Request, opts CommitOptions) (CommitResult, error) {
	w, err := open(ctx, r, opts.Local)
	if err != nil {
		return CommitResult{}, err
	}
	defer w.close()
	if strings.TrimSpace(opts.Message) == "" {
		return CommitResult{}, fault.Refuse("the commit message is empty").WithHint("give one with -m")
	}
	l, err := w.repo.Find("")
	if err != nil {
		return CommitResult{}, err
	}
	base, err := w.repo.Integration(ctx)
	if err != nil {
		return CommitResult{}, err
	}
	isShared := l.Name == lane.Main || l.Branch == base.Name
	if r.Sandboxed && isShared {
		return CommitResult{}, fault.Refuse("from a sandbox, handoff commits neither in the main worktree nor on %s", base.Name).
			WithHint("ask to run `git commit` outside the sandbox")
	}
	result := CommitResult{Lane: l.Name}
	result.Commit, result.Files, err = w.repo.Commit(ctx, l, opts.Message, opts.Paths)
	return result, err
}
