package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// RemoveOptions say which agent to remove, and how.
type RemoveOptions struct {
	Name     string
	Force    bool // save its lane's work, and remove it even in the middle of a turn
	KeepLane bool
}

// RemoveResult is what Remove did. Its JSON is a promise: fields are only ever added.
type RemoveResult struct {
	Name   string            `json:"name"`
	Lane   *lane.CloseResult `json:"lane"`   // null if none was closed
	Unread int               `json:"unread"` // its mail is kept for the next agent of that name
}

// ownLane is the lane that is closed with an agent.
type ownLane struct {
	lane.Lane
	repo *lane.Repo
}

// Remove ends an agent, closes its pane and the lane of its name, and deletes it.
// If work would be lost, it refuses before it has touched anything.
func Remove(ctx context.Context, r *delivery.Request, opts RemoveOptions) (RemoveResult, error) {
	if err := r.RequireScope(); err != nil {
		return RemoveResult{}, err
	}
	lock, err := lockPanes(r.Home, r.Scope)
	if err != nil {
		return RemoveResult{}, err
	}
	defer lock.Close()
	t, err := findStopTarget(ctx, r, opts.Name)
	if err != nil {
		return RemoveResult{}, err
	}
	var own *ownLane
	if !opts.KeepLane {
		if own, err = findOwnLane(ctx, r.Service, t.Agent); err != nil {
			return RemoveResult{}, err
		}
	}
	if err := t.checkNothingIsLost(ctx, own, opts.Force); err != nil {
		return RemoveResult{}, err
	}
	closed, err := t.stopAndCloseLane(ctx, r.Service, own, opts.Force)
	if err != nil {
		return RemoveResult{}, err
	}
	if err := deleteAgent(r.Service, t.Key()); err != nil {
		return RemoveResult{}, err
	}
	count, err := delivery.Box(t.Agent).Count(r.DB)
	if err != nil {
		return RemoveResult{}, fmt.Errorf("count the mail of %s: %w", t.Name, err)
	}
	return RemoveResult{Name: t.Name, Lane: closed, Unread: count.Unread()}, nil
}

// findOwnLane returns the lane that has the agent's name, if the agent works in it and no other does. Otherwise it returns nil.
func findOwnLane(ctx context.Context, svc *delivery.Service, a *team.Agent) (*ownLane, error) {
	scope, err := team.GetScope(svc.DB, a.Scope)
	if err != nil {
		return nil, err
	}
	repo, err := openLanes(ctx, svc.Home, scope)
	if err != nil || repo == nil {
		return nil, err
	}
	everyone, err := team.List(svc.DB, "")
	if err != nil {
		return nil, err
	}
	for _, l := range repo.Lanes {
		if !team.Same(l.Name, a.Name) || l.Dir == repo.Root || !files.Within(l.Dir, a.Session.Dir) {
			continue
		}
		worksThereToo := func(other *team.Agent) bool { return other.Key() != a.Key() && files.Within(l.Dir, other.Session.Dir) }
		if !slices.ContainsFunc(everyone, worksThereToo) {
			return &ownLane{Lane: l, repo: repo}, nil
		}
	}
	return nil, nil
}

// checkNothingIsLost refuses while the agent is in a turn, or its lane holds work. own may be nil.
// Force overrides both, unless the lane holds other repositories, whose work cannot be saved.
func (t stopTarget) checkNothingIsLost(ctx context.Context, own *ownLane, force bool) error {
	var loss lane.Loss
	if own != nil {
		err := own.repo.Recover(ctx, own.Lane)
		if err != nil {
			return err
		}
		if loss, err = own.repo.Loss(ctx, own.Lane, t.ends); err != nil {
			return err
		}
	}
	reasons := loss.Lines()
	if t.isInTurn() {
		reasons = append(reasons, "it is in the middle of a turn")
	}
	overridden := force && len(loss.Repositories) == 0
	if len(reasons) == 0 || overridden {
		return nil
	}
	kept := fault.Refuse("%s is kept:\n  %s", t.Name, strings.Join(reasons, "\n  "))
	switch {
	case len(loss.Repositories) > 0:
		return kept.WithHint("push or move those repositories first, or add --keep-lane")
	case own != nil && len(loss.Lines()) > 0:
		return kept.WithHint("%s; or add --keep-lane to leave the lane as it is, or --force to save the work and close it",
			loss.Remedy(own.Name))
	}
	return kept.WithHint("wait until `handoff status` shows it idle, or add --force")
}

// stopAndCloseLane stops the agent, and then closes its lane unless own is nil.
func (t stopTarget) stopAndCloseLane(ctx context.Context, svc *delivery.Service, own *ownLane, force bool) (*lane.CloseResult, error) {
	if own == nil {
		return nil, t.stop(ctx, svc)
	}
	unrelated := unrelatedProcesses(ctx, own.Dir, t)
	if err := t.stop(ctx, svc); err != nil {
		return nil, err
	}
	waitForStragglers(ctx, own.Dir, unrelated)
	closed, err := own.repo.Close(ctx, own.Name, lane.CloseOptions{Force: force})
	if err != nil {
		return nil, fmt.Errorf("%s has ended, but %w", t.Name, err)
	}
	return &closed, nil
}
