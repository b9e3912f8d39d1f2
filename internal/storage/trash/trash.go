// Package trash is the one way to remove a user's files. It deletes only what its caller has proved to be disposable,
// and moves all else to a private folder outside git, where it stays until the person restores it or empties the trash.
package trash

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// Bin is a trash folder. Each entry is a folder in it, which holds entryFile and one folder for each of its places.
type Bin struct{ Dir string }

// In returns the trash of the handoff home at dir. It creates nothing.
func In(dir string) Bin { return Bin{Dir: filepath.Join(dir, "trash")} }

const entryFile = "entry.json"

// The names of an entry's places.
const (
	// Files is what lay in a working tree.
	Files = "files"
	// Git is what lay in that tree's git directory, such as the repositories of its submodules.
	Git = "git"
)

// Entry is what one command set aside.
type Entry struct {
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Why    string    `json:"why"`
	From   string    `json:"from"`     // the working tree
	GitDir string    `json:"from_git"` // its git directory, if that was removed too
	Names  []string  `json:"names"`    // a folder that is here whole ends in a slash
	Bytes  int64     `json:"bytes"`
	Dir    string    `json:"dir"` // where it lies now
	// Left names the folders outside the trash that its removal could not delete, as when they hold files of another user.
	Left []string `json:"-"`
}

// RestoreCommand returns the command that brings the entry with this id back.
func RestoreCommand(id string) string { return "handoff trash restore " + id }

// NewID names an entry. Two commands in the same second get different names.
func NewID(now time.Time) string {
	return now.UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
}

// open takes the trash's lock, and recovers what a killed command left.
func (b Bin) open() (*os.File, error) {
	if err := os.MkdirAll(b.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the trash: %w", err)
	}
	lock, err := files.Lock(filepath.Join(b.Dir, ".lock"))
	if err != nil {
		return nil, fmt.Errorf("lock the trash: %w", err)
	}
	entries, _ := os.ReadDir(b.Dir) // what cannot be listed now is recovered another time
	for _, entry := range entries {
		if entry.IsDir() {
			recoverEntry(filepath.Join(b.Dir, entry.Name()))
		}
	}
	return lock, nil
}

// Recover finishes or undoes a removal that was killed.
func (b Bin) Recover() error {
	lock, err := b.open()
	if err != nil {
		return err
	}
	return lock.Close()
}

// List returns the entries, oldest first.
func (b Bin) List() ([]Entry, error) {
	all := []Entry{}
	if !files.Exists(b.Dir) {
		return all, nil
	}
	_ = b.Recover() // a trash that we may only read, as from a sandbox, is listed all the same
	dirs, err := os.ReadDir(b.Dir)
	if err != nil {
		return nil, fault.Refuse("cannot read the trash: %w", err).WithHint("check the mode of %s", b.Dir)
	}
	for _, dir := range dirs {
		if dir.IsDir() && !strings.HasPrefix(dir.Name(), ".") {
			all = append(all, readEntry(filepath.Join(b.Dir, dir.Name())))
		}
	}
	slices.SortStableFunc(all, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	return all, nil
}

// Get returns the entry with exactly this id.
func (b Bin) Get(id string) (Entry, bool) {
	dir := filepath.Join(b.Dir, id)
	if id == "" || !files.Exists(dir) {
		return Entry{}, false
	}
	return readEntry(dir), true
}

// Find returns the entry with this id, or the only one whose id starts so.
func (b Bin) Find(id string) (Entry, error) {
	all, err := b.List()
	if err != nil {
		return Entry{}, err
	}
	all = slices.DeleteFunc(all, func(e Entry) bool { return id == "" || !strings.HasPrefix(e.ID, id) })
	switch len(all) {
	case 0:
		return Entry{}, fault.Refuse("the trash has no entry %q", id).WithHint("see the entries with `handoff trash`")
	case 1:
		return all[0], nil
	}
	return Entry{}, fault.Refuse("%d entries of the trash start with %q", len(all), id).WithHint("give the whole id, as `handoff trash` shows it")
}

// Pick returns the entries that Find gives for these ids, or with none all entries.
func (b Bin) Pick(ids []string) (entries []Entry, err error) {
	if len(ids) == 0 {
		return b.List()
	}
	for _, id := range ids {
		e, err := b.Find(id)
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// readEntry describes an entry by what it holds if its record is damaged, so that the files can still be had.
func readEntry(dir string) Entry {
	var e Entry
	if err := readJSON(filepath.Join(dir, entryFile), &e); err != nil {
		e = Entry{Why: "unknown, since its record cannot be read", Names: topNames(dir), Bytes: measure(dir)}
	}
	e.ID, e.Dir = filepath.Base(dir), dir
	return e
}

// refresh records what the entry holds now. One that holds nothing is removed, and false is returned.
func refresh(e *Entry) bool {
	for _, place := range []string{Files, Git} {
		_ = os.Remove(filepath.Join(e.Dir, place)) // only an empty one goes
	}
	top := topNames(e.Dir)
	if len(top) == 0 {
		_ = removeTree(e.Dir) // the next command tries again
		return false
	}
	e.Names = slices.DeleteFunc(e.Names, func(name string) bool { return !files.Exists(locate(e.Dir, name)) })
	for _, name := range top {
		if !slices.ContainsFunc(e.Names, func(known string) bool { return strings.HasPrefix(known, name) }) {
			e.Names = append(e.Names, name)
		}
	}
	e.Bytes = measure(e.Dir)
	_ = writeJSON(filepath.Join(e.Dir, entryFile), e) // on a full disk the earlier record serves
	return true
}

// gitPrefix begins the names of what lay in the git directory.
const gitPrefix = ".git/"

func locate(dir, name string) string {
	if rest, ok := strings.CutPrefix(name, gitPrefix); ok {
		return filepath.Join(dir, Git, rest)
	}
	return filepath.Join(dir, Files, name)
}

func prefixOf(place string) string {
	if place == Git {
		return gitPrefix
	}
	return ""
}

func topNames(dir string) []string {
	names := []string{}
	for _, place := range []string{Files, Git} {
		entries, err := os.ReadDir(filepath.Join(dir, place))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			names = append(names, prefixOf(place)+"./") // what cannot be read is not empty
		}
		for _, entry := range entries {
			name := prefixOf(place) + entry.Name()
			if entry.IsDir() {
				name += "/"
			}
			names = append(names, name)
		}
	}
	return names
}

// Empty deletes these entries for good.
func (b Bin) Empty(entries []Entry) error {
	lock, err := b.open()
	if err != nil {
		return err
	}
	defer lock.Close()
	for _, e := range entries {
		deleting := filepath.Join(b.Dir, deletingPrefix+e.ID)
		if err := deleteAs(filepath.Join(b.Dir, e.ID), deleting); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fault.Refuse("cannot delete all of %s: %w", e.ID, err).WithHint("delete %s as the owner of those files", deleting)
		}
	}
	return nil
}

// deleteAs renames an entry before it deletes it, so that a half-deleted entry is never listed as a whole one.
func deleteAs(entry, name string) error {
	if err := os.Rename(entry, name); err != nil {
		return err
	}
	return removeTree(name)
}

// Size writes a number of bytes for people.
func Size(bytes int64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	size, units := float64(bytes)/1000, "kMGT"
	for size >= 1000 && len(units) > 1 {
		size, units = size/1000, units[1:]
	}
	return fmt.Sprintf("%.1f %cB", size, units[0])
}

// Total adds up the entries' sizes.
func Total(entries []Entry) (bytes int64) {
	for _, e := range entries {
		bytes += e.Bytes
	}
	return bytes
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return files.Write(path, data, 0o600)
}
