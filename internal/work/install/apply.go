package install

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
)

// writable refuses a read-only file, which a rename would replace all the same.
func (t target) writable() error {
	path := t.path
	if !t.link() {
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
		return fault.Refuse("cannot write %s: the folder %s is read-only", t.path, dir).WithHint("make it writable, and run this in your own shell")
	}
	return nil
}

// apply looks at the file again, since its client may have written to it while the plan was on show, and starts over if it does so meanwhile.
func (t target) apply(l *ledger) (step Step, err error) {
	const tries = 10
	for range tries {
		if step, err = t.applyOnce(l); !errors.Is(err, files.ErrChanged) {
			break
		}
	}
	return step, err
}

// applyOnce writes the ledger first, with what holds if the file is then not written.
func (t target) applyOnce(l *ledger) (Step, error) {
	old := l.get(t.path)
	c, err := t.change(old)
	if err != nil {
		return c.Step, err
	}
	if c.Action == Create {
		l.noteFolders(filepath.Dir(t.path))
	}
	switch {
	case t.gone && c.Action == Edit:
		err = l.set(t.path, old, &pending{Path: t.path, Sum: sum(c.data)})
	case t.gone:
	case c.changes():
		err = l.set(t.path, c.record, &pending{Path: t.path, Sum: sum(c.was), Record: old})
	case !reflect.DeepEqual(old, c.record):
		err = l.set(t.path, c.record, nil)
	}
	if err == nil {
		err = t.write(c)
	}
	if err != nil {
		c.Action, c.Note = Keep, err.Error()
		return c.Step, fault.Refuse("%s: %w", t.path, errors.Join(err, l.set(t.path, old, nil))).WithHint("mend that and run this again")
	}
	if t.gone {
		err = l.set(t.path, nil, nil)
	}
	return c.Step, err
}

func (t target) write(c change) error {
	if c.Action == Create {
		if err := os.MkdirAll(filepath.Dir(t.path), 0o755); err != nil {
			return err
		}
	}
	switch {
	case c.Action == None || c.Action == Keep:
		return nil
	case c.Action == Delete:
		return remove(t.path)
	case t.link():
		if err := remove(t.path); err != nil {
			return err
		}
		return os.Symlink(string(c.data), t.path)
	case t.entries != nil:
		return files.Swap(t.path, c.was, c.data, 0o600) // users go on to put keys there
	}
	return files.Swap(t.path, c.was, c.data, 0o644)
}
