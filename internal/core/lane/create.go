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

// CreateOptions is the lanes to be made.
type CreateOptions struct {
	Lanes       []Spec
	Integration string // the branch that they are for, if not the usual one
	From        string // where new branches start, if not there
	DryRun      bool
	Output      io.Writer // for the set-up command; may be nil
}

// CreateResult is a lane of a Plan.
type CreateResult struct {
	Lane
	New   bool     `json:"new"`
	Steps []string `json:"steps"` // what was done, or would be, as commands
	Notes []string `json:"notes"` // what the user would not expect, such as a branch that was there before

	gitArgs   []string
	recreated bool // git still listed it, and only its folder was gone
	adopted   bool // a worktree that was there gets this name
}

// Create makes the lanes that are missing, and finishes those whose set-up failed before. It checks them all before it makes any.
// Lanes that exist stay as they are. If git fails, the new ones are taken back; if a set-up does, they stay.
func (r *Repo) Create(ctx context.Context, p CreateOptions) ([]CreateResult, error) {
	made, include, err := r.createWorktrees(ctx, p)
	if err != nil {
		for _, m := range made {
			err = errors.Join(err, r.UndoCreate(context.WithoutCancel(ctx), m))
		}
		return nil, err
	}
	for i := 0; i < len(made) && err == nil && !p.DryRun; i++ {
		if made[i].record.Pending {
			err = r.finishSetup(ctx, &made[i], include, p.Output)
		}
	}
	return made, err
}

// createWorktrees does git's part, under a lock: git cannot add two worktrees at once.
func (r *Repo) createWorktrees(ctx context.Context, p CreateOptions) (made []CreateResult, include []string, err error) {
	if !p.DryRun {
		lock, err := r.lock("lanes")
		if err != nil {
			return nil, nil, err
		}
		defer lock.Close()
		if err := r.recoverAddition(ctx); err != nil {
			return nil, nil, err
		}
		if err := r.readWorktrees(ctx); err != nil {
			return nil, nil, err
		}
		if err := r.discardCutShort(ctx, p.Lanes); err != nil {
			return nil, nil, err
		}
	}
	if made, err = r.plan(ctx, p); err != nil || !slices.ContainsFunc(made, func(m CreateResult) bool { return m.New || m.adopted || m.record.Pending }) {
		return made, nil, err
	}
	if include, err = r.filesToCopy(ctx); err != nil {
		return nil, nil, err
	}
	setup := r.Settings.LaneSetup
	if setup != "" {
		if err := r.Settings.MayRun(r.Home, "lane_setup"); err != nil {
			return nil, nil, err
		}
	}
	for i := range made {
		m := &made[i]
		m.record.Pending = m.record.Pending || m.New && (len(include) > 0 || setup != "")
		if m.record.Pending && len(include) > 0 {
			m.Steps = append(m.Steps, fmt.Sprintf("copy %s to %s", Abbreviate(include), m.Dir))
		}
		if m.record.Pending && setup != "" {
			m.Steps = append(m.Steps, "cd "+plain.Shell(m.Dir)+" && "+setup)
		}
		switch {
		case p.DryRun:
		case m.New:
			err = r.add(ctx, m)
		case m.adopted:
			err = errors.Join(m.saveRecord(files.Write), r.shareKeys(m.gitDir))
		}
		if err != nil {
			return made, nil, err
		}
	}
	return made, include, nil
}
