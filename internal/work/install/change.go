package install

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/settings"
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

func (s Step) changes() bool { return s.Action != None && s.Action != Keep }

// target is how one file should be.
type target struct {
	path, client string
	parts        []Part   // those being set; entries of others stay as they are
	entries      []entry  // for a shared file
	content      string   // for a file of our own, or where a link points
	withdrawn    []string // lines that must not stay in a file of our own
	replace      bool     // an older tool generated a file of this name
	gone         bool     // our part in it is to be undone
}

// change is a step, worked out from the file as it is now.
type change struct {
	Step
	was, data []byte // nil for no file
	record    *record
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
		return nil, fault.Refuse("%s is neither a file nor a link to one", t.path).WithHint("mend it or move it away")
	}
	data, err := files.Read(t.path, files.MaxText)
	if err != nil {
		return nil, fault.Refuse("%w", err).WithHint("mend that, and run this again")
	}
	return data, nil
}

func (t target) change(old *record) (c change, err error) {
	now, err := t.read()
	c = change{Step: Step{Action: None, Path: t.path, Client: t.client, Parts: t.parts}, was: now, data: now}
	switch {
	case err != nil:
	case t.gone:
		err = t.takeOut(&c, old)
	case t.entries != nil:
		err = t.addEntries(&c, old)
	default:
		t.replaceFile(&c, old)
	}
	if cause, ok := errors.AsType[*settings.Error](err); ok {
		return c, fault.Refuse("%s, %w", t.path, cause).WithHint("mend that line and run this again; the file was not touched")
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
	case bytes.Equal(now, want), t.isEarlierCopy(now):
	case old != nil:
		c.Action, c.Note, c.record = Keep, "you have changed it; delete it to get ours again", old
		c.data = t.withoutWithdrawn(now)
		return
	case t.replace:
		r.Existed, r.Before, c.Note = true, now, "uninstall brings the old one back"
	default:
		c.Action, c.Note = Keep, "it is not ours; move it away to get ours"
		c.data = t.withoutWithdrawn(now)
		return
	}
	r.Sum = sum(want)
	c.data, c.record = want, &r
}

// takeOut undoes our part. If the ledger is lost, what we would do stands in for it.
func (t target) takeOut(c *change, old *record) (err error) {
	switch {
	case old != nil:
	case t.entries == nil:
		old = &record{Path: t.path, Sum: sum([]byte(t.content))}
	default:
		old = &record{Path: t.path, Existed: true}
		old.Entries, _ = t.asFound(c.was)
	}
	// A file of our making that has since been moved behind a link is emptied, since deleting would only take the link.
	if _, notLink := os.Readlink(t.path); notLink == nil {
		old.Existed = true
	}
	if c.data, err = old.undo(c.was); err != nil || c.data == nil {
		return err
	}
	if old.Entries == nil {
		if sum(c.was) != old.Sum {
			c.Action, c.Note = Keep, "you have changed it"
		}
		return nil
	}
	f, err := settings.Parse(t.path, c.data)
	for _, e := range old.Entries {
		if err == nil && f.Marked(e.Entry) != "" {
			c.Action, c.Note = Keep, "your own command under "+strings.Join(e.Path, ".")+" still runs handoff"
		}
	}
	return err
}

// asFound returns the entries with the hooks of any other copy of handoff that a file has, and whether setup has been at the file.
func (t target) asFound(data []byte) (found []entry, setUp bool) {
	found = slices.Clone(t.entries)
	f, err := settings.Parse(t.path, data)
	for i := 0; i < len(found) && err == nil; i++ {
		e := &found[i].Entry
		if command := f.Marked(*e); client.IsHookCommand(command, t.client) {
			e.Command, setUp = command, true
		}
		setUp = setUp || e.Command != "" && f.Has(settings.Entry{Path: e.Path, Item: e.Item, Value: e.Value})
	}
	return found, setUp
}

func (t target) addEntries(c *change, old *record) error {
	f, err := settings.Parse(t.path, c.was)
	if err != nil {
		return err
	}
	found, setUp := t.asFound(c.was)
	if old == nil {
		if old = (&record{Path: t.path, Existed: true}); setUp {
			old.Entries = found
		}
	}
	original, err := old.undo(c.was)
	if err != nil {
		return err
	}
	r := record{Path: t.path, Client: t.client, Existed: original != nil}
	for _, e := range old.Entries {
		if !slices.Contains(t.parts, e.Part) || slices.ContainsFunc(t.entries, e.same) {
			r.Entries = append(r.Entries, e)
		} else if err := f.Remove(e.Entry); err != nil {
			return err
		}
	}
	for i, e := range t.entries {
		at := slices.IndexFunc(r.Entries, e.same)
		if at >= 0 {
			err = f.Update(r.Entries[at].Entry, e.Entry)
		}
		if err = cmp.Or(err, f.Update(found[i].Entry, e.Entry)); err != nil {
			return err
		}
		outcome, err := f.Add(&e.Entry)
		if outcome == settings.Taken {
			c.Action, c.Note = Keep, "it has your own "+strings.Join(e.Path, ".")+"; remove that to get ours"
		}
		switch {
		case err != nil:
			return err
		case at >= 0 && outcome == settings.Taken:
		case at >= 0:
			e.Had = r.Entries[at].Had
			r.Entries[at] = e
		case outcome == settings.Added || e.Mark != "":
			r.Entries = append(r.Entries, e)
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
