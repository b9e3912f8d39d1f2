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

// finishSetup gives a lane its ignored files and runs the set-up command, once however many processes ask for it.
func (r *Repo) finishSetup(ctx context.Context, m *CreateResult, toCopy []string, out io.Writer) error {
	l := m.Lane
	lock, err := files.Lock(filepath.Join(l.gitDir, "handoff-setup.lock"))
	if err != nil {
		return diskError(err, "cannot set the lane %s up", l.Name)
	}
	defer lock.Close()
	l.record = readRecord(l.gitDir)
	if !l.record.Pending {
		return nil
	}
	notes, err := r.copyIgnored(l.Dir, toCopy)
	if err != nil {
		return err
	}
	m.Notes = append(m.Notes, notes...)
	o, err := r.runSetup(ctx, l.Dir, r.commandEnv(l.Name), out)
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
	included, err := r.included(ctx, r.Root)
	if err != nil {
		return nil, err
	}
	hooks, err := r.ignoredHooks(ctx)
	if err != nil {
		return nil, err
	}
	return append(included, hooks...), nil
}

// copyIgnored copies files of the main worktree to the worktree at dir. The notes name what was not copied.
func (r *Repo) copyIgnored(dir string, toCopy []string) (notes []string, err error) {
	leftOut, err := copyRelocated(newRelocation(r.Root, dir), toCopy)
	if err != nil {
		return nil, fault.Refuse("cannot copy the files of %s: %w", includeFile, err).WithHint("mend that, and run the same command again")
	}
	if len(leftOut) == 0 {
		return nil, nil
	}
	const note = "Not copied, since that would run the main worktree's code: %s. Have lane_setup install the project."
	return []string{fmt.Sprintf(note, Abbreviate(leftOut))}, nil
}

// commandEnv is the environment of the set-up and the gate in the worktree of this name.
func (r *Repo) commandEnv(name string) proc.Env {
	return r.Env.With("HANDOFF_LANE="+name, "HANDOFF_MAIN="+r.Root)
}

// tailUnlessShown returns the end of the output, on a new line, if there was no writer to copy it to.
func (o Outcome) tailUnlessShown(out io.Writer) string {
	if out != nil || o.Tail == "" {
		return ""
	}
	return "\n" + o.Tail
}
