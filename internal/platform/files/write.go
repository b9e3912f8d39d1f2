package files

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Write replaces path in one step, so that a crash leaves the old content or the new.
// An existing file keeps its mode and owner, and a link stays a link to the file that is replaced.
func Write(path string, data []byte, mode fs.FileMode) error {
	return replace(path, bytes.NewReader(data), mode, nil)
}

// WriteFrom is Write for content that need not fit in memory.
func WriteFrom(path string, content io.Reader, mode fs.FileMode) error {
	return replace(path, content, mode, nil)
}

// ErrChanged is Swap's answer when another program has written to the file.
var ErrChanged = errors.New("another program keeps writing to it")

// Swap is Write if the file still holds was (nil: if there is none), which it checks at the last moment.
func Swap(path string, was, data []byte, mode fs.FileMode) error {
	return replace(path, bytes.NewReader(data), mode, func() error {
		if now, _ := os.ReadFile(path); !bytes.Equal(now, was) {
			return ErrChanged
		}
		return nil
	})
}

// Copy is Write with the content and the mode of another file.
func Copy(from, to string) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return replace(to, f, info.Mode().Perm(), nil)
}

// Rotate empties a log that is longer than limit, keeping its text in PATH.1. The file stays the same one, since
// its writer may have it open. With no limit it does nothing.
func Rotate(path string, limit int64) {
	info, err := os.Stat(path)
	if err != nil || limit <= 0 || info.Size() <= limit {
		return
	}
	if err := Copy(path, path+".1"); err != nil {
		return // The log grows on, which loses nothing.
	}
	_ = os.Truncate(path, 0)
}

const temporarySuffix = ".handoff-tmp"

// RemoveTemporaries removes the copies that killed writers of path have left. No other writer of it may be running.
func RemoveTemporaries(path string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir := filepath.Dir(path)
	entries, _ := os.ReadDir(dir) // A folder that is missing holds none.
	var failures []error
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "."+filepath.Base(path)+".") && strings.HasSuffix(entry.Name(), temporarySuffix) {
			failures = append(failures, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(failures...)
}

// replace writes a temporary file beside path and renames it. lastCheck, if given, runs just before the rename.
func replace(path string, content io.Reader, mode fs.FileMode, lastCheck func() error) (err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	tmp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*"+temporarySuffix)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = os.Remove(tmp.Name())
		}
	}()
	if old, err := os.Stat(path); err == nil {
		mode = old.Mode().Perm()
		keepOwner(tmp, old)
	}
	if err := Fill(tmp, content, mode); err != nil {
		return err
	}
	if lastCheck != nil {
		if err := lastCheck(); err != nil {
			return err
		}
	}
	return os.Rename(tmp.Name(), path)
}

// Fill writes content to a new file, sets its mode and closes it. It returns only once the content is on disk.
func Fill(f *os.File, content io.Reader, mode fs.FileMode) error {
	defer f.Close()
	if _, err := io.Copy(f, content); err != nil {
		return err
	}
	if err := f.Chmod(mode); err != nil {
		return err
	}
	if err := f.Sync(); err != nil {
		return err
	}
	return f.Close()
}
