package trash

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"handoff/internal/platform/files"
)

// index maps each disposable path of a folder to its stamp, and each parent of one to holdsSome.
type index map[string]string

const holdsSome = "/"

func (f Folder) index() index {
	all := index{}
	for _, d := range f.Disposable {
		for dir := path.Dir(d.Path); dir != "." && all[dir] == ""; dir = path.Dir(dir) {
			all[dir] = holdsSome
		}
	}
	for _, d := range f.Disposable {
		all[d.Path] = d.Stamp
	}
	return all
}

func (all index) disposable(name string, entry fs.DirEntry) bool {
	stamp, listed := all[name]
	if !listed || stamp == holdsSome {
		return false
	}
	if stamp == "" {
		return true
	}
	info, err := entry.Info()
	return err == nil && !info.IsDir() && Stamp(info) == stamp
}

// partition splits the folder dir of root into what is kept and what goes. An empty folder is kept only as a part of a kept one.
func partition(root, dir string, all index) (kept, gone []string) {
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []string{path.Clean(dir) + "/"}, nil
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case all.disposable(name, entry):
			gone = append(gone, name)
		case !entry.IsDir():
			kept = append(kept, name)
		case all[name] == holdsSome:
			innerKept, innerGone := partition(root, name, all)
			kept, gone = append(kept, innerKept...), append(gone, innerGone...)
		case hasNoFiles(filepath.Join(root, name)):
			gone = append(gone, name)
		default:
			kept = append(kept, name+"/")
		}
	}
	return kept, gone
}

// hasNoFiles is true for a folder with nothing but folders in it.
func hasNoFiles(dir string) bool {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() || !hasNoFiles(filepath.Join(dir, entry.Name())) {
			return false
		}
	}
	return err == nil
}

// prune deletes what goes from root, and the folders that this leaves empty. What it cannot delete is simply kept.
func prune(root string, all index) {
	_, gone := partition(root, "", all)
	for _, name := range gone {
		full := filepath.Join(root, name)
		if removeTree(full) != nil {
			makeWritable(filepath.Dir(full))
			_ = removeTree(full)
		}
		for dir := filepath.Dir(full); dir != root && os.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
	}
}

// removeTree is os.RemoveAll that read-only folders do not stop.
func removeTree(root string) error {
	if os.RemoveAll(root) == nil {
		return nil
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			makeWritable(path)
		}
		return nil
	})
	return os.RemoveAll(root)
}

func makeWritable(dir string) {
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		_ = os.Chmod(dir, info.Mode().Perm()|0o700) // another user's stays as it is, and the next step says so
	}
}

// measure adds up the files that an entry holds.
func measure(entry string) (bytes int64) {
	for _, place := range []string{Files, Git} {
		_ = filepath.WalkDir(filepath.Join(entry, place), func(_ string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return nil
			}
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
			return nil
		})
	}
	return bytes
}

// copyKept copies what is kept of one folder into another.
func copyKept(from, to string, all index) error {
	kept, _ := partition(from, "", all)
	for _, name := range kept {
		target := filepath.Join(to, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := copyTree(filepath.Join(from, name), target); err != nil {
			return err
		}
	}
	return nil
}

// copyTree copies a file, link or folder with its modes and times, and passes over what an earlier call has copied.
// Folders become writable. Sockets, pipes and devices hold no data, and are left out.
func copyTree(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	switch {
	case info.Mode().IsRegular():
		return copyFile(from, to, info)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		_ = os.Remove(to) // there is one only after an earlier call
		return os.Symlink(target, to)
	case !info.IsDir():
		return nil
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(to, info.Mode().Perm()|0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := copyTree(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// copyFile returns only once the copy is on disk, since the original is deleted next.
func copyFile(from, to string, info fs.FileInfo) error {
	if copied, err := os.Lstat(to); err == nil && Stamp(copied) == Stamp(info) {
		return nil
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	_ = os.Remove(to) // there is one only after an earlier call
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := files.Fill(out, in, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}
