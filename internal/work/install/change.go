package install

import (
	"bytes"
	"errors"
	"os"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/settings"
)

// change is a step, worked out from the file as it is now.
type change struct {
	Step
	before, after []byte  // nil for no file
	record        *record // what the ledger should hold afterwards, or nil
}

// keep marks a change as held back by something that is the user's. If the file changes all the same, only the note stays.
func (c *change) keep(why string) { c.Action, c.Note = Keep, why }

// change works out what must happen to the file. old is its record in the ledger, or nil.
func (t target) change(old *record) (change, error) {
	c := change{Step: Step{Action: None, Path: t.path, Client: t.client, Parts: t.parts}}
	current, err := t.read()
	if err != nil {
		return c, err
	}
	c.before, c.after = current, current
	switch {
	case t.remove:
		err = t.removeOurs(&c, old)
	case t.isShared():
		err = t.addEntries(&c, old)
	default:
		t.replaceFile(&c, old)
	}
	if cause, ok := errors.AsType[*settings.Error](err); ok {
		return c, fault.Refuse("%s, %w", t.path, cause).WithHint("mend that line and run this again; the file was not touched")
	}
	if err != nil {
		return c, err
	}
	existed, exists := c.before != nil, c.after != nil
	switch {
	case existed == exists && bytes.Equal(c.before, c.after):
		return c, nil
	case !existed:
		c.Action = Create
	case !exists:
		c.Action = Delete
	default:
		c.Action = Edit
	}
	return c, t.checkWritable()
}

// read returns a file's bytes or a link's target, and nil if there is neither.
func (t target) read() ([]byte, error) {
	if !files.Exists(t.path) {
		return nil, nil
	}
	if t.isLink() {
		to, _ := os.Readlink(t.path) // Anything that is not a link reads as an empty target, which is not ours.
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

// replaceFile sets up a file or a link that is ours as a whole, unless the user has written or changed it.
func (t target) replaceFile(c *change, old *record) {
	wanted := []byte(t.content)
	upToDate := bytes.Equal(c.before, wanted)
	asWeLeftIt := old != nil && checksum(c.before) == old.Sum
	r := record{Path: t.path, Part: t.parts[0], Client: t.client}
	switch {
	case c.before == nil:
	case asWeLeftIt, old != nil && upToDate:
		r = *old
	case upToDate, t.isEarlierCopy(c.before):
	case old != nil:
		c.keep("you have changed it; delete it to get ours again")
		c.after, c.record = t.withoutWithdrawn(c.before), old
		return
	case t.replacesOld:
		r.Existed, r.Before = true, c.before
		c.Note = "uninstall brings the old one back"
	default:
		c.keep("it is not ours; move it away to get ours")
		c.after = t.withoutWithdrawn(c.before)
		return
	}
	r.Sum = checksum(wanted)
	c.after, c.record = wanted, &r
}

// removeOurs undoes our part in a file. If the ledger is lost, what setup would write is taken for what it wrote.
func (t target) removeOurs(c *change, old *record) error {
	if old == nil {
		old = t.presumedRecord(c.before)
	}
	// A file that we made and that has since been moved behind a link is emptied, since deleting would remove only the link.
	if _, err := os.Readlink(t.path); err == nil {
		old.Existed = true
	}
	rest, err := old.undo(c.before)
	if err != nil {
		return err
	}
	c.after = rest
	if rest == nil {
		return nil
	}
	if old.Entries == nil {
		if checksum(c.before) != old.Sum {
			c.keep("you have changed it")
		}
		return nil
	}
	file, err := settings.Parse(t.path, rest)
	if err != nil {
		return err
	}
	for _, e := range old.Entries {
		if file.Marked(e.Entry) != "" {
			c.keep("your own command under " + strings.Join(e.Path, ".") + " still runs handoff")
		}
	}
	return nil
}

func (t target) presumedRecord(current []byte) *record {
	if !t.isShared() {
		return &record{Path: t.path, Sum: checksum([]byte(t.content))}
	}
	found, _ := t.entriesAsFound(current)
	return &record{Path: t.path, Existed: true, Entries: found}
}
