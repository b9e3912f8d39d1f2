package install

import (
	"bytes"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/settings"
)

// entriesAsFound returns the target's entries, each hook with the command that the file has for it, which may be that of
// another copy of handoff. It also reports whether the file has a hook of ours, which shows that setup has edited it.
func (t target) entriesAsFound(data []byte) (found []entry, hasOurHook bool) {
	found = slices.Clone(t.entries)
	file, err := settings.Parse(t.path, data)
	if err != nil {
		return found, false // The callers parse it too, and report that.
	}
	for i := range found {
		e := &found[i].Entry
		if command := file.Marked(*e); client.IsHookCommand(command, t.client) {
			e.Command, hasOurHook = command, true
		}
		if e.Command != "" && file.Has(settings.Entry{Path: e.Path, Item: e.Item, Value: e.Value}) {
			hasOurHook = true
		}
	}
	return found, hasOurHook
}

// addEntries sets up a file that we share with its client.
func (t target) addEntries(c *change, old *record) error {
	file, err := settings.Parse(t.path, c.before)
	if err != nil {
		return err
	}
	found, hasOurHook := t.entriesAsFound(c.before)
	if old == nil {
		old = &record{Path: t.path, Existed: true}
		if hasOurHook { // The ledger is lost, and the entries that are there are ours.
			old.Entries = found
		}
	}
	original, err := old.undo(c.before)
	if err != nil {
		return err
	}
	r := &record{Path: t.path, Client: t.client, Existed: original != nil}
	if r.Entries, err = t.removeObsoleteEntries(file, old.Entries); err != nil {
		return err
	}
	for i, e := range t.entries {
		outcome, err := r.putEntry(file, e, found[i])
		if err != nil {
			return err
		}
		if outcome == settings.Taken {
			c.keep("it has your own " + strings.Join(e.Path, ".") + "; remove that to get ours")
		}
	}
	c.after = file.Bytes()
	if len(r.Entries) == 0 {
		return nil
	}
	r.Sum, c.record = checksum(c.after), r
	withoutOurs, err := r.undo(c.after)
	if err != nil {
		return err
	}
	if !bytes.Equal(withoutOurs, original) {
		r.Before = original
	}
	return nil
}

// removeObsoleteEntries takes out of the file what an earlier setup added for these parts, and this one would not.
// It returns the recorded entries that stay.
func (t target) removeObsoleteEntries(file settings.File, recorded []entry) ([]entry, error) {
	var staying []entry
	for _, e := range recorded {
		if !slices.Contains(t.parts, e.Part) || slices.ContainsFunc(t.entries, e.same) {
			staying = append(staying, e)
			continue
		}
		if err := file.Remove(e.Entry); err != nil {
			return nil, err
		}
	}
	return staying, nil
}

// putEntry adds an entry to the file, or brings it up to date from how it was recorded or found, and records it if it is ours.
func (r *record) putEntry(file settings.File, e, asFound entry) (settings.Outcome, error) {
	var none settings.Outcome
	at := slices.IndexFunc(r.Entries, e.same)
	recorded := at >= 0
	if recorded {
		if err := file.Update(r.Entries[at].Entry, e.Entry); err != nil {
			return none, err
		}
	}
	if err := file.Update(asFound.Entry, e.Entry); err != nil {
		return none, err
	}
	outcome, err := file.Add(&e.Entry)
	if err != nil {
		return none, err
	}
	switch {
	case recorded && outcome == settings.Taken: // The user has changed ours, so the record keeps what we wrote.
	case recorded:
		e.Had = r.Entries[at].Had
		r.Entries[at] = e
	case outcome == settings.Added || e.Mark != "":
		r.Entries = append(r.Entries, e)
	}
	return outcome, nil
}
