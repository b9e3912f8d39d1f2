package install

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

// ledger is what setup has done, so that uninstall undoes that and no more. It is stored as setup.json.
type ledger struct {
	Files   []record      `json:"files"`
	Dirs    []string      `json:"dirs"` // the folders that we made
	Pending *pendingWrite `json:"pending,omitempty"`

	path        string
	interrupted string // the file that the last run was writing, if that run did not end
}

// pendingWrite covers the moment between writing the ledger and writing a file, which cannot be one step.
// It holds the record that is true if the file has the content with this sum.
type pendingWrite struct {
	Path   string  `json:"path"`
	Sum    string  `json:"sum"`
	Record *record `json:"record"` // nil if we then have no part in the file
}

func readLedger(h home.Home) (*ledger, error) {
	l := &ledger{path: h.Path("setup.json")}
	unreadable := func(err error) error {
		return fault.Refuse("cannot read the record of setup, %s: %w", l.path, err).
			WithHint("move it away; handoff then knows its entries by their text")
	}
	data, err := os.ReadFile(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	if err != nil {
		return nil, unreadable(err)
	}
	if err := json.Unmarshal(data, l); err != nil {
		return nil, unreadable(err)
	}
	l.resolvePending()
	return l, nil
}

// resolvePending corrects the record of the file that a killed run was writing.
func (l *ledger) resolvePending() {
	pending := l.Pending
	if pending == nil {
		return
	}
	l.Pending, l.interrupted = nil, pending.Path
	if hasChecksum(pending.Path, pending.Sum) {
		l.put(pending.Path, pending.Record)
	}
}

// hasChecksum reports whether a file's content, or a link's target, has this sum. A missing file has the sum of no content.
func hasChecksum(path, sum string) bool {
	if !files.Exists(path) {
		return sum == checksum(nil)
	}
	if to, err := os.Readlink(path); err == nil && checksum([]byte(to)) == sum {
		return true
	}
	content, err := files.Read(path, files.MaxText)
	return err == nil && checksum(content) == sum
}

func (l *ledger) save() error {
	if len(l.Files) == 0 && len(l.Dirs) == 0 {
		return removeIfExists(l.path)
	}
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return files.Write(l.path, data, 0o600)
}

func (l *ledger) index(path string) int {
	return slices.IndexFunc(l.Files, func(r record) bool { return sameFile(r.Path, path) })
}

// sameFile also recognises a folder under two names, as when one skills folder links to another.
func sameFile(a, b string) bool {
	if a == b {
		return true
	}
	return filepath.Base(a) == filepath.Base(b) && files.Real(filepath.Dir(a)) == files.Real(filepath.Dir(b))
}

// get returns a copy of a file's record, or nil.
func (l *ledger) get(path string) *record {
	at := l.index(path)
	if at < 0 {
		return nil
	}
	r := l.Files[at]
	return &r
}

// partsOf returns the parts that were set up for a client.
func (l *ledger) partsOf(clientName string) []Part {
	var parts []Part
	for _, r := range l.Files {
		if r.Client == clientName {
			parts = append(parts, r.parts()...)
		}
	}
	return parts
}

// set is put, and saves the ledger. pending is the write of that file that is still to come, or nil.
func (l *ledger) set(path string, r *record, pending *pendingWrite) error {
	l.put(path, r)
	l.Pending = pending
	return l.save()
}

// put replaces a file's record, or with nil drops it.
func (l *ledger) put(path string, r *record) {
	switch at := l.index(path); {
	case at >= 0 && r != nil:
		l.Files[at] = *r
	case at >= 0:
		l.Files = slices.Delete(l.Files, at, at+1)
	case r != nil:
		l.Files = append(l.Files, *r)
	}
}

// noteFolders adds the folders that are missing on the way to dir. The next save records them, before they are made.
func (l *ledger) noteFolders(dir string) {
	if files.Exists(dir) {
		return
	}
	l.noteFolders(filepath.Dir(dir))
	if !slices.Contains(l.Dirs, dir) {
		l.Dirs = append(l.Dirs, dir)
	}
}

// finish removes the folders that we made and that are empty again, and saves the ledger.
// Once no file of ours is left, the folders that remain are the user's.
func (l *ledger) finish() error {
	var kept []string
	for _, dir := range slices.Backward(l.Dirs) {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
			continue
		}
		notEmpty := os.Remove(dir) != nil
		if notEmpty && len(l.Files) > 0 {
			kept = slices.Insert(kept, 0, dir)
		}
	}
	l.Dirs, l.Pending = kept, nil
	return l.save()
}
