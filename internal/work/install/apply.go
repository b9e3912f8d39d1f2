package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
)

// checkWritable refuses a read-only file, which a rename would replace all the same, and a read-only folder.
func (t target) checkWritable() error {
	path := t.path
	if !t.isLink() {
		path = files.Real(path)
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o200 == 0 {
			return fault.Refuse("%s is read-only", t.path).WithHint("run `chmod u+w %s`", plain.Shell(path))
		}
	}
	dir := filepath.Dir(path)
	for !files.Exists(dir) {
		dir = filepath.Dir(dir)
	}
	if !proc.CanWrite(dir) {
		return fault.Refuse("cannot write %s: the folder %s is read-only", t.path, dir).
			WithHint("make it writable, and run this in your own shell")
	}
	return nil
}

// apply works the change out again, since the client may have written to the file while the plan was shown.
// It starts over if the client writes to it meanwhile.
func (t target) apply(l *ledger) (Step, error) {
	const maxTries = 10
	for try := 1; ; try++ {
		step, err := t.applyOnce(l)
		if try == maxTries || !errors.Is(err, files.ErrChanged) {
			return step, err
		}
	}
}

func (t target) applyOnce(l *ledger) (Step, error) {
	old := l.get(t.path)
	c, err := t.change(old)
	if err != nil {
		return c.Step, err
	}
	if err := t.recordAndWrite(l, c, old); err != nil {
		c.keep(err.Error())
		restoreErr := l.set(t.path, old, nil)
		return c.Step, fault.Refuse("%s: %w", t.path, errors.Join(err, restoreErr)).WithHint("mend that and run this again")
	}
	if t.remove {
		return c.Step, l.set(t.path, nil, nil)
	}
	return c.Step, nil
}

// recordAndWrite saves the ledger before it writes the file, with a pendingWrite for a run that is killed in between.
func (t target) recordAndWrite(l *ledger, c change, old *record) error {
	if c.Action == Create {
		l.noteFolders(filepath.Dir(t.path))
	}
	var err error
	switch {
	case t.remove && c.Action == Edit:
		// The old record holds, unless the file already has its new content.
		err = l.set(t.path, old, &pendingWrite{Path: t.path, Sum: checksum(c.after)})
	case t.remove: // The old record of a deleted file misleads nobody.
	case c.writes():
		// The new record holds, unless the file still has its old content.
		err = l.set(t.path, c.record, &pendingWrite{Path: t.path, Sum: checksum(c.before), Record: old})
	case !reflect.DeepEqual(old, c.record):
		err = l.set(t.path, c.record, nil)
	}
	if err != nil {
		return err
	}
	return t.write(c)
}

// write returns files.ErrChanged if the file is no longer as the change found it.
func (t target) write(c change) error {
	if c.Action == Create {
		if err := os.MkdirAll(filepath.Dir(t.path), 0o755); err != nil {
			return err
		}
	}
	switch {
	case !c.writes():
		return nil
	case c.Action == Delete:
		return removeIfExists(t.path)
	case t.isLink():
		if err := removeIfExists(t.path); err != nil {
			return err
		}
		return os.Symlink(string(c.after), t.path)
	case t.isShared():
		return files.Swap(t.path, c.before, c.after, 0o600) // Users go on to put API keys there.
	}
	return files.Swap(t.path, c.before, c.after, 0o644)
}

func removeIfExists(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
