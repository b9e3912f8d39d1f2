package lane

import (
	"context"
	"io"
	"path/filepath"

	"handoff/internal/fault"
	"handoff/internal/files"
)

// finish gives a lane its ignored files and runs the set-up command, once however many ask for it.
func (s *Set) finish(ctx context.Context, l Lane, include []string, out io.Writer) error {
	lock, err := files.Lock(filepath.Join(l.gitDir, "handoff-setup.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	if l.record = readRecord(l.gitDir); !l.record.Pending {
		return nil
	}
	o, err := s.furnish(ctx, l, include, out)
	if err != nil {
		return err
	}
	if o.Exit != 0 {
		return fault.Refuse("the set-up of the lane %s failed: `%s` exited %d%s", l.Name, o.Command, o.Exit, o.unseen(out)).
			Try("mend it or the setting lane_setup, and run the same command again; the lane is kept")
	}
	l.record.Pending = false
	return l.saveRecord(files.Write)
}

func (s *Set) furnish(ctx context.Context, l Lane, include []string, out io.Writer) (Outcome, error) {
	if err := copyAll(s.Root, l.Dir, include); err != nil {
		return Outcome{}, fault.Refuse("cannot copy the files of %s: %w", includeFile, err).Try("mend that, and run the same command again")
	}
	return s.runSetup(ctx, l.Dir, s.Env.With("HANDOFF_LANE="+l.Name, "HANDOFF_MAIN="+s.Root), out)
}

// unseen returns the end of the output if there was nowhere to copy it to.
func (o Outcome) unseen(out io.Writer) string {
	if out != nil || o.Tail == "" {
		return ""
	}
	return "\n" + o.Tail
}
