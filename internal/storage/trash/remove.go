package trash

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/platform/files"
)

// A removal's plan lies in its entry, and its name says how far the removal has come.
const (
	planMoving = "moving.json" // a kill now is undone
	planMoved  = "moved.json"  // a kill now is finished
)

// deletingPrefix names a folder of the trash that holds nothing to keep.
const deletingPrefix = ".deleting-"

// Folder is a folder to remove.
type Folder struct {
	Place string // Files or Git
	Path  string
	// Disposable is all that may be deleted.
	Disposable []Disposable
	// Holding is a folder on the same file system, where it may lie while it is deleted. By default that is its parent.
	Holding string
}

// Disposable is a file or folder that is in git, or that a tool makes again.
type Disposable struct {
	Path string // from the Folder, with slashes
	// Stamp, if set, is how the file looked when that was proved. One that has been written since is kept.
	Stamp string `json:",omitempty"`
}

// Stamp changes whenever a file is written.
func Stamp(info fs.FileInfo) string {
	return fmt.Sprintf("%d %d", info.Size(), info.ModTime().UnixNano())
}

// Remove takes the folders away: all of them or, if it fails, none. What is not disposable becomes the entry with this id.
// If nothing needs keeping, it returns the zero Entry. After a kill, the next use of the trash finishes or undoes it.
func (b Bin) Remove(id, why string, folders ...Folder) (Entry, error) {
	lock, err := b.open()
	if err != nil {
		return Entry{}, err
	}
	defer lock.Close()
	e := Entry{ID: id, Time: time.Now().UTC(), Why: why, Names: Preview(folders...), Dir: filepath.Join(b.Dir, id)}
	for _, f := range folders {
		if files.Within(f.Path, b.Dir) {
			return Entry{}, fmt.Errorf("the trash %s lies inside %s", b.Dir, f.Path)
		}
		if f.Place == Git {
			e.GitDir = f.Path
		} else {
			e.From = f.Path
		}
	}
	if err := moveAll(e, folders); err != nil {
		undo(e.Dir, folders)
		return Entry{}, err
	}
	return finish(e.Dir, folders), nil
}

// Preview names what Remove would keep of the folders, the nearest to the top first.
func Preview(folders ...Folder) []string {
	names := []string{}
	for _, f := range folders {
		kept, _ := partition(f.Path, "", f.index())
		slices.SortStableFunc(kept, func(a, b string) int { return depth(a) - depth(b) })
		for _, name := range kept {
			names = append(names, prefixOf(f.Place)+name)
		}
	}
	return names
}

func depth(name string) int { return strings.Count(strings.TrimSuffix(name, "/"), "/") }

// moveAll takes every folder from its place without deleting anything, so that undo can put it back.
func moveAll(e Entry, folders []Folder) error {
	if err := os.Mkdir(e.Dir, 0o700); err != nil {
		return fmt.Errorf("write to the trash: %w", err)
	}
	if err := writeJSON(filepath.Join(e.Dir, entryFile), e); err != nil {
		return fmt.Errorf("write to the trash: %w", err)
	}
	if err := writeJSON(filepath.Join(e.Dir, planMoving), folders); err != nil {
		return fmt.Errorf("write to the trash: %w", err)
	}
	for _, f := range folders {
		if os.Rename(f.Path, filepath.Join(e.Dir, f.Place)) == nil {
			continue
		}
		// The trash is on another file system, or the folder is read-only.
		if err := copyKept(f.Path, f.copyIn(e.Dir), f.index()); err != nil {
			return fmt.Errorf("copy to the trash: %w", err)
		}
		if err := os.Rename(f.Path, f.parkedAt(e.Dir)); err != nil {
			return fmt.Errorf("move the folder away: %w", err)
		}
	}
	return os.Rename(filepath.Join(e.Dir, planMoving), filepath.Join(e.Dir, planMoved))
}

// copyIn is where the folder's copy is made in the entry.
func (f Folder) copyIn(entry string) string { return filepath.Join(entry, f.Place+".copy") }

// parkedAt is where a folder that was copied lies until it is deleted.
func (f Folder) parkedAt(entry string) string {
	dir := f.Holding
	if dir == "" {
		dir = filepath.Dir(f.Path)
	}
	return filepath.Join(dir, ".handoff-removed-"+filepath.Base(entry)+"-"+f.Place)
}

// undo puts the folders back. One whose place has been taken meanwhile stays in the trash.
func undo(entry string, folders []Folder) {
	var stuck []Folder
	for _, f := range folders {
		at := f.parkedAt(entry)
		if !files.Exists(at) {
			at = filepath.Join(entry, f.Place)
		}
		if files.Exists(at) && os.Rename(at, f.Path) != nil {
			stuck = append(stuck, f)
			continue
		}
		_ = removeTree(f.copyIn(entry)) // finish removes an entry that holds nothing else
	}
	finish(entry, stuck)
}

// finish deletes what is disposable. It cannot fail: what resists deletion stays in the trash.
func finish(entry string, folders []Folder) Entry {
	done := true
	var left []string
	for _, f := range folders {
		place, held := filepath.Join(entry, f.Place), f.parkedAt(entry)
		_ = os.Rename(f.copyIn(entry), place) // there is none after a move
		if !files.Exists(held) {
			prune(place, f.index())
			continue
		}
		// A program may have written to the folder while it was copied.
		if copyKept(held, place, f.index()) != nil {
			done = false
		} else if removeTree(held) == nil {
			continue
		}
		left = append(left, held)
	}
	e := readEntry(entry)
	if !done {
		e.Left = left
		return e
	}
	_ = os.Remove(filepath.Join(entry, planMoving)) // only one of the two exists
	_ = os.Remove(filepath.Join(entry, planMoved))
	if !refresh(&e) {
		e = Entry{}
	}
	e.Left = left
	return e
}

// recoverEntry finishes or undoes what a killed command left in one folder of the trash.
func recoverEntry(dir string) {
	var folders []Folder
	switch {
	case strings.HasPrefix(filepath.Base(dir), deletingPrefix):
		_ = removeTree(dir) // the next command tries again
	case readJSON(filepath.Join(dir, planMoved), &folders) == nil:
		finish(dir, folders)
	case readJSON(filepath.Join(dir, planMoving), &folders) == nil:
		undo(dir, folders)
	case len(topNames(dir)) == 0 && !files.Exists(filepath.Join(dir, planMoving)):
		_ = removeTree(dir)
	}
}

// Copy keeps a copy of some files of the folder from, which the caller is about to overwrite. They are restored to origin.
func (b Bin) Copy(why, from, origin string, paths []string) (Entry, error) {
	lock, err := b.open()
	if err != nil {
		return Entry{}, err
	}
	defer lock.Close()
	now := time.Now().UTC()
	e := Entry{ID: NewID(now), Time: now, Why: why, From: origin, Names: slices.Clone(paths)}
	e.Dir = filepath.Join(b.Dir, e.ID)
	partial := filepath.Join(b.Dir, deletingPrefix+e.ID)
	if err := fill(partial, from, e); err != nil {
		return Entry{}, errors.Join(fmt.Errorf("copy to the trash: %w", err), removeTree(partial))
	}
	return e, os.Rename(partial, e.Dir)
}

func fill(dir, from string, e Entry) error {
	for _, path := range e.Names {
		to := filepath.Join(dir, Files, path)
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return err
		}
		if err := copyTree(filepath.Join(from, path), to); err != nil {
			return err
		}
	}
	e.Bytes = measure(dir)
	return writeJSON(filepath.Join(dir, entryFile), e)
}
