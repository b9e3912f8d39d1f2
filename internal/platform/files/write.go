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
	if info, err := os.Stat(path); err == nil && limit > 0 && info.Size() > limit && Copy(path, path+".1") == nil {
		_ = os.Truncate(path, 0)
	}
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

func replace(path string, content io.Reader, mode fs.FileMode, lastCheck func() error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	tmp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*"+temporarySuffix)
	if err != nil {
		return err
	}
	if old, err := os.Stat(path); err == nil {
		mode = old.Mode().Perm()
		keepOwner(tmp, old)
	}
	_, err = io.Copy(tmp, content)
	if err = errors.Join(err, tmp.Chmod(mode), tmp.Sync(), tmp.Close()); err == nil && lastCheck != nil {
		err = lastCheck()
	}
	if err == nil {
		err = os.Rename(tmp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(tmp.Name())
	}
	return err
}
