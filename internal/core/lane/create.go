package lane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
)

// Spec is a lane to be made. By default it is the folder MAIN_NAME beside the main worktree, on the branch NAME.
type Spec struct{ Name, Dir, Branch string }

// CreateOptions says which lanes to make, and how.
type CreateOptions struct {
	Lanes []Spec
	// Integration is the branch that the lanes are for, if that is not the usual one.
	Integration string
	// From is where new branches start, if not at the integration branch.
	From   string
	DryRun bool
	// Output gets what the set-up command prints. It may be nil.
	Output io.Writer
}

// CreateResult is one lane that was asked for.
type CreateResult struct {
	Lane
	New bool `json:"new"`
	// Steps are what was done, or would be, as commands.
	Steps []string `json:"steps"`
	// Notes tell what the user would not expect, such as a branch that was there before.
	Notes []string `json:"notes"`

	gitArgs   []string // They are the `git worktree add` that makes the lane.
	recreated bool     // Git still listed the worktree, and only its folder was gone.
	adopted   bool     // A worktree that was already there gets this name.
}

func (m CreateResult) needsWork() bool { return m.New || m.adopted || m.record.Pending }

// Create makes the lanes that are missing, and finishes those whose set-up failed before. It checks them all before it makes any.
// Lanes that exist stay as they are. If git fails, the new ones are removed again; if a set-up fails, they stay.
func (r *Repo) Create(ctx context.Context, opts CreateOptions) ([]CreateResult, error) {
	made, toCopy, err := r.createWorktrees(ctx, opts)
	if err != nil {
		for _, m := range made {
			if undoErr := r.UndoCreate(context.WithoutCancel(ctx), m); undoErr != nil {
				err = errors.Join(err, undoErr)
			}
		}
		return nil, err
	}
	if opts.DryRun {
		return made, nil
	}
	for i := range made {
		if !made[i].record.Pending {
			continue
		}
		if err := r.finishSetup(ctx, &made[i], toCopy, opts.Output); err != nil {
			return made, err
		}
	}
	return made, nil
}

// createWorktrees does git's part of Create, under a lock because git cannot add two worktrees at once.
// It also returns the ignored files that each new worktree is to get.
func (r *Repo) createWorktrees(ctx context.Context, opts CreateOptions) (made []CreateResult, toCopy []string, err error) {
	if !opts.DryRun {
		lock, err := r.lock(lanesLock)
		if err != nil {
			return nil, nil, err
		}
		defer lock.Close()
		if err := r.recoverCreation(ctx, opts.Lanes); err != nil {
			return nil, nil, err
		}
	}
	if made, err = r.plan(ctx, opts); err != nil {
		return nil, nil, err
	}
	if !slices.ContainsFunc(made, CreateResult.needsWork) {
		return made, nil, nil
	}
	if toCopy, err = r.filesToCopy(ctx); err != nil {
		return nil, nil, err
	}
	if r.Settings.LaneSetup != "" {
		if err := r.Settings.MayRun(r.Home, "lane_setup"); err != nil {
			return nil, nil, err
		}
	}
	for i := range made {
		made[i].planSetup(toCopy, r.Settings.LaneSetup)
		if opts.DryRun {
			continue
		}
		if err := r.createOne(ctx, &made[i]); err != nil {
			return made, nil, err
		}
	}
	return made, toCopy, nil
}

// planSetup decides whether the lane needs files or the set-up command, and adds those steps.
func (m *CreateResult) planSetup(toCopy []string, setup string) {
	hasSetup := len(toCopy) > 0 || setup != ""
	if m.New && hasSetup {
		m.record.Pending = true
	}
	if m.record.Pending && len(toCopy) > 0 {
		m.Steps = append(m.Steps, fmt.Sprintf("copy %s to %s", Abbreviate(toCopy), m.Dir))
	}
	if m.record.Pending && setup != "" {
		m.Steps = append(m.Steps, "cd "+plain.Shell(m.Dir)+" && "+setup)
	}
}

func (r *Repo) createOne(ctx context.Context, m *CreateResult) error {
	if m.New {
		return r.add(ctx, m)
	}
	if !m.adopted {
		return nil
	}
	if err := m.saveRecord(files.Write); err != nil {
		return fmt.Errorf("name the lane %s: %w", m.Name, err)
	}
	return r.shareKeys(m.gitDir)
}

// UndoCreate removes a lane that Create has just made, with all that its set-up wrote and a branch that was made for it.
// A lane in which work has begun stays.
func (r *Repo) UndoCreate(ctx context.Context, m CreateResult) error {
	if !m.New || m.recreated || m.gitDir == "" {
		return nil
	}
	lock, err := r.lock(lanesLock)
	if err != nil {
		return err
	}
	defer lock.Close()
	head, err := r.git(m.Dir).Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	changes, err := r.Changes(ctx, m.Lane)
	if err != nil {
		return err
	}
	if head != m.Head || len(changes.authored()) > 0 {
		return nil
	}
	ownBranch := r.ownsBranch(ctx, m.Lane)
	discarded, err := r.discard(ctx, m.Lane, deleteCopies, "took back the new lane "+m.Name)
	if err != nil {
		return err
	}
	if discarded.Trash != "" {
		r.Notices = append(r.Notices, discarded.Notice())
	}
	if ownBranch {
		r.deleteBranch(ctx, m.Branch, m.Head)
	}
	return nil
}
