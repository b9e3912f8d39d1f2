package git

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// CopyIndex makes a scratch copy of an index file, with its time. Git compares that time with each entry's
// to find files that may have changed.
func CopyIndex(from, to string) error { return copyIndex(from, to, writeScratch) }

func copyIndex(from, to string, write func(string, io.Reader, fs.FileMode) error) error {
	index, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(to)
	}
	if err != nil {
		return fmt.Errorf("read git's index: %w", err)
	}
	defer index.Close()
	info, err := index.Stat()
	if err != nil {
		return fmt.Errorf("read git's index: %w", err)
	}
	if err := write(to, index, 0o600); err != nil {
		return fmt.Errorf("copy git's index: %w", err)
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}

// writeScratch does not wait for the disk, since nothing reads a scratch file after a crash.
func writeScratch(path string, content io.Reader, mode fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}
