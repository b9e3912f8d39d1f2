package install

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/settings"
	"handoff/internal/storage/home"
)

// ledger is what setup has done, so that uninstall undoes that and no more.
type ledger struct {
	Files   []record `json:"files"`
	Dirs    []string `json:"dirs"` // made by us
	Pending *pending `json:"pending,omitempty"`

	file        string
	interrupted string // the file that the last run was writing, if it did not end
}

// record is our part in one file.
type record struct {
	Path    string  `json:"path"`
	Part    Part    `json:"part"`             // of a file that is ours as a whole
	Client  string  `json:"client,omitempty"` // whom it serves
	Entries []entry `json:"entries,omitempty"`
	Sum     string  `json:"sum"` // of the file as we left it
	Existed bool    `json:"existed"`
	// Before is the file as we found it. Settings hold keys, so it is kept only where taking our entries out would not give it back.
	Before []byte `json:"before"`
}

type entry struct {
	settings.Entry
	Part Part `json:"part"`
}

func (e entry) same(other entry) bool { return e.Same(other.Entry) }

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

func readLedger(h home.Home) (*ledger, error) {
	l := &ledger{file: h.Path("setup.json")}
	data, err := os.ReadFile(l.file)
	if err == nil {
		err = json.Unmarshal(data, l)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Refuse("cannot read the record of setup, %s: %w", l.file, err).WithHint("move it away; handoff then knows its entries by their text")
	}
	l.settle()
	return l, nil
}

func (l *ledger) save() error {
	if len(l.Files)+len(l.Dirs) == 0 {
		return remove(l.file)
	}
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return files.Write(l.file, data, 0o600)
}

func (l *ledger) index(path string) int {
	return slices.IndexFunc(l.Files, func(r record) bool { return sameFile(r.Path, path) })
}

// sameFile also knows a folder under two names, as when one skills folder links to another.
func sameFile(a, b string) bool {
	return filepath.Base(a) == filepath.Base(b) && (a == b || files.Real(filepath.Dir(a)) == files.Real(filepath.Dir(b)))
}

func (l *ledger) get(path string) *record {
	if at := l.index(path); at >= 0 {
		r := l.Files[at]
		return &r
	}
	return nil
}

// parts returns those that a client was given.
func (l *ledger) parts(client string) (parts []Part) {
	for _, r := range l.Files {
		if r.Client == client {
			parts = append(parts, r.undoing().parts...)
		}
	}
	return parts
}

// set stores a file's record, or with nil drops it. unless is for a write of that file that is still to come, or nil.
func (l *ledger) set(path string, r *record, unless *pending) error {
	l.put(path, r)
	l.Pending = unless
	return l.save()
}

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

// tidy removes the folders that we made and that are empty again.
func (l *ledger) tidy() error {
	var kept []string
	for _, dir := range slices.Backward(l.Dirs) {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() && os.Remove(dir) != nil && len(l.Files) > 0 {
			kept = slices.Insert(kept, 0, dir)
		}
	}
	l.Dirs, l.Pending = kept, nil
	return l.save()
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
