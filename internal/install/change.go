package install

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"handoff/internal/fault"
	"handoff/internal/files"
	"handoff/internal/plain"
	"handoff/internal/proc"
	"handoff/internal/settings"
)

// Action is what happens to a file.
type Action string

// The actions.
const (
	Create Action = "create"
	Edit   Action = "edit"
	Delete Action = "delete"
	Keep   Action = "keep" // something that is not ours stands in the way
	None   Action = "none"
)

// Step is one file of a plan.
type Step struct {
	Action Action `json:"action"`
	Path   string `json:"path"`
	Client string `json:"client"`
	Parts  []Part `json:"parts"`
	Note   string `json:"note"`
}

// target is how one file should be.
type target struct {
	path, client string
	parts        []Part  // those being set; entries of others stay as they are
	entries      []entry // for a shared file
	content      string  // for a file of our own, or where a link points
	replace      bool    // an older tool generated a file of this name
	gone         bool    // our part in it is to be undone
}

// change is a step, worked out from the file as it is now.
type change struct {
	Step
	data   []byte // nil for no file
	record *record
}

func (t target) link() bool { return slices.Contains(t.parts, Compat) }

// read returns a file's bytes or a link's target, and nil if there is neither.
func (t target) read() ([]byte, error) {
	if !files.Exists(t.path) {
		return nil, nil
	}
	if t.link() {
		to, _ := os.Readlink(t.path)
		return []byte(to), nil
	}
	if info, err := os.Stat(t.path); err != nil || !info.Mode().IsRegular() {
		return nil, fault.Refuse("%s is neither a file nor a link to one", t.path).Try("mend it or move it away")
	}
	data, err := os.ReadFile(t.path)
	if err != nil {
		return nil, fault.Refuse("%w", err).Try("make it readable")
	}
	return data, nil
}

func (t target) change(old *record) (c change, err error) {
	now, err := t.read()
	c = change{Step: Step{Action: None, Path: t.path, Client: t.client, Parts: t.parts}, data: now}
	switch {
	case err != nil:
	case t.gone:
		// A file of our making that has since been moved behind a link is emptied, since deleting would only take the link.
		if _, notLink := os.Readlink(t.path); notLink == nil {
			old.Existed = true
		}
		c.data, err = old.undo(now)
		if old.Entries == nil && now != nil && sum(now) != old.Sum {
			c.Action, c.Note = Keep, "you have changed it"
		}
	case t.entries != nil:
		err = t.addEntries(&c, old)
	default:
		t.replaceFile(&c, old)
	}
	if cause, ok := errors.AsType[*settings.Error](err); ok {
		return c, fault.Refuse("%s, %w", t.path, cause).Try("mend that line and run this again; the file was not touched")
	}
	switch {
	case err != nil || bytes.Equal(c.data, now) && (c.data == nil) == (now == nil):
		return c, err
	case now == nil:
		c.Action = Create
	case c.data == nil:
		c.Action = Delete
	default:
		c.Action = Edit
	}
	return c, t.writable()
}

func (t target) replaceFile(c *change, old *record) {
	now, want := c.data, []byte(t.content)
	r := record{Path: t.path, Part: t.parts[0], Client: t.client}
	switch {
	case now == nil:
	case old != nil && (sum(now) == old.Sum || bytes.Equal(now, want)):
		r = *old
	case bytes.Equal(now, want):
	case old != nil:
		c.Action, c.Note, c.record = Keep, "you have changed it; delete it to get ours again", old
		return
	case t.replace:
		r.Existed, r.Before, c.Note = true, now, "uninstall brings the old one back"
	default:
		c.Action, c.Note = Keep, "it is not ours; move it away to get ours"
		return
	}
	r.Sum = sum(want)
	c.data, c.record = want, &r
}

func (t target) addEntries(c *change, old *record) error {
	f, err := settings.Parse(t.path, c.data)
	if err != nil {
		return err
	}
	if old == nil {
		old = &record{Existed: true}
	}
	original, err := old.undo(c.data)
	if err != nil {
		return err
	}
	r := record{Path: t.path, Client: t.client, Existed: original != nil}
	for _, e := range old.Entries {
		if !slices.Contains(t.parts, e.Part) || slices.ContainsFunc(t.entries, func(wanted entry) bool { return wanted.Same(e.Entry) }) {
			r.Entries = append(r.Entries, e)
		} else if err := f.Remove(e.Entry); err != nil {
			return err
		}
	}
	for _, e := range t.entries {
		at := slices.IndexFunc(r.Entries, func(known entry) bool { return known.Same(e.Entry) })
		outcome, err := f.Add(&e.Entry)
		switch {
		case err != nil:
			return err
		case at >= 0:
			e.Had = r.Entries[at].Had
			r.Entries[at] = e
		case outcome == settings.Added || e.Mark != "":
			r.Entries = append(r.Entries, e)
		case outcome == settings.Taken:
			c.Action, c.Note = Keep, "it has its own "+strings.Join(e.Path, ".")+"; remove that to get ours"
		}
	}
	if c.data = f.Bytes(); len(r.Entries) == 0 {
		return nil
	}
	r.Sum, c.record = sum(c.data), &r
	stripped, err := r.undo(c.data)
	if !bytes.Equal(stripped, original) {
		r.Before = original
	}
	return err
}

// undo returns the file without our part in it, or nil if it should not exist.
func (r *record) undo(now []byte) ([]byte, error) {
	untouched := now != nil && sum(now) == r.Sum
	switch {
	case untouched && (r.Before != nil || r.Entries == nil):
		return r.Before, nil
	case now == nil || r.Entries == nil:
		return now, nil
	}
	f, err := settings.Parse(r.Path, now)
	for _, e := range slices.Backward(r.Entries) {
		if err == nil {
			err = f.Remove(e.Entry)
		}
	}
	if err != nil || f.Empty() && !r.Existed {
		return nil, err
	}
	return f.Bytes(), nil
}

// writable refuses a read-only file, which a rename would replace all the same.
func (t target) writable() error {
	path := t.path
	if !t.link() {
		path = files.Real(path)
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o200 == 0 {
			return fault.Refuse("%s is read-only", t.path).Try("run `chmod u+w %s`", plain.Shell(path))
		}
	}
	dir := filepath.Dir(path)
	for !files.Exists(dir) {
		dir = filepath.Dir(dir)
	}
	if !proc.CanWrite(dir) {
		return fault.Refuse("cannot write %s: the folder %s is read-only", t.path, dir).Try("make it writable, and run this in your own shell")
	}
	return nil
}

// apply looks at the file again, since its client may have written to it while the plan was on show.
// The record goes first: undoing what was never done is harmless.
func (t target) apply(l *ledger) (Step, error) {
	old := t.record(l)
	c, err := t.change(old)
	switch {
	case err != nil:
		return c.Step, err
	case c.Action == Create:
		err = l.mkdir(filepath.Dir(t.path))
	}
	if err == nil && !t.gone && !reflect.DeepEqual(old, c.record) {
		err = l.set(t.path, c.record)
	}
	if err == nil {
		err = t.write(c)
	}
	if err != nil {
		return c.Step, fault.Refuse("%s: %w", t.path, errors.Join(err, l.set(t.path, old))).Try("mend that and run this again")
	}
	if t.gone {
		err = l.set(t.path, nil)
	}
	return c.Step, err
}

func (t target) write(c change) error {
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
		return files.Write(t.path, c.data, 0o600) // users go on to put keys there
	}
	return files.Write(t.path, c.data, 0o644)
}

// record returns what we did to the file. If the ledger is lost, what we would do stands in for it.
func (t target) record(l *ledger) *record {
	if r := l.get(t.path); r != nil || !t.gone {
		return r
	}
	if t.entries != nil {
		return &record{Path: t.path, Entries: t.entries, Existed: true}
	}
	return &record{Path: t.path, Sum: sum([]byte(t.content))}
}
