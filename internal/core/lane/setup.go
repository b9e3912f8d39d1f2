package lane

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

// finishSetup gives a lane its ignored files and runs the set-up command, once however many ask for it.
func (r *Repo) finishSetup(ctx context.Context, m *CreateResult, include []string, out io.Writer) error {
	l := m.Lane
	lock, err := files.Lock(filepath.Join(l.gitDir, "handoff-setup.lock"))
	if err != nil {
		return diskError(err, "cannot set the lane %s up", l.Name)
	}
	defer lock.Close()
	if l.record = readRecord(l.gitDir); !l.record.Pending {
		return nil
	}
	o, notes, err := r.setUpWorktree(ctx, l.Name, l.Dir, include, out)
	m.Notes = append(m.Notes, notes...)
	if err != nil {
		return err
	}
	if o.Exit != 0 {
		return fault.Refuse("the set-up of the lane %s failed: `%s` exited %d%s", l.Name, o.Command, o.Exit, o.tailUnlessShown(out)).
			WithHint("mend it or the setting lane_setup, and run the same command again; the lane is kept")
	}
	if l.record.HookDue {
		if err := r.rerunPostCheckout(ctx, l.Dir); err != nil {
			return fmt.Errorf("the lane %s is kept, but is not set up: %w", l.Name, err)
		}
	}
	l.record.Pending, l.record.HookDue = false, false
	return diskError(l.saveRecord(files.Write), "cannot set the lane %s up", l.Name)
}

// filesToCopy lists the ignored files of the main worktree that a new worktree gets.
func (r *Repo) filesToCopy(ctx context.Context) ([]string, error) {
	include, err := r.included(ctx, r.Root)
	if err != nil {
		return nil, err
	}
	hooks, err := r.ignoredHooks(ctx)
	return append(include, hooks...), err
}

// setUpWorktree copies those files to the worktree at dir, and runs the set-up command there. The notes name what was not copied.
func (r *Repo) setUpWorktree(ctx context.Context, name, dir string, include []string, out io.Writer) (o Outcome, notes []string, err error) {
	left, err := copyRelocated(newRelocation(r.Root, dir), include)
	if err != nil {
		return o, nil, fault.Refuse("cannot copy the files of %s: %w", includeFile, err).WithHint("mend that, and run the same command again")
	}
	if len(left) > 0 {
		notes = append(notes, fmt.Sprintf("Not copied, since that would run the main worktree's code: %s. Have lane_setup install the project.", Abbreviate(left)))
	}
	o, err = r.runSetup(ctx, dir, r.commandEnv(name), out)
	return o, notes, err
}

// commandEnv is the environment of the set-up and the gate in the worktree of this name.
func (r *Repo) commandEnv(name string) proc.Env {
	return r.Env.With("HANDOFF_LANE="+name, "HANDOFF_MAIN="+r.Root)
}

// tailUnlessShown returns the end of the output if there was nowhere to copy it to.
func (o Outcome) tailUnlessShown(out io.Writer) string {
	if out != nil || o.Tail == "" {
		return ""
	}
	return "\n" + o.Tail
}
