// Package files reads text as people save it and writes files atomically.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode turns data into UTF-8 by its byte order mark, if it has one.
func Decode(data []byte) []byte {
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		return decoded
	}
	return data
}

// Text is Decode, and also turns every line ending into LF.
func Text(data []byte) string {
	return strings.ReplaceAll(strings.ReplaceAll(string(Decode(data)), "\r\n", "\n"), "\r", "\n")
}

// MaxText bounds a text that is read whole.
const MaxText = 32 << 20

// TooLong is the error of input past a limit, which it holds in bytes.
type TooLong int64

func (limit TooLong) Error() string {
	if limit%(1<<20) != 0 {
		return fmt.Sprintf("it is past the limit of %d KiB", limit>>10)
	}
	return fmt.Sprintf("it is past the limit of %d MiB", limit>>20)
}

// ReadAtMost reads r to its end, or stops with TooLong as soon as it is past limit bytes.
func ReadAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, TooLong(limit)
	}
	return data, err
}

// Read is os.ReadFile for at most limit bytes. The limit also holds for a device or a pipe, which has no size.
func Read(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > limit {
		return nil, &fs.PathError{Op: "read", Path: path, Err: TooLong(limit)}
	}
	data, err := ReadAtMost(f, limit)
	if errors.Is(err, TooLong(limit)) {
		err = &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return data, err
}

// ReadText reads a file of at most MaxText bytes through Text.
func ReadText(path string) (string, error) {
	data, err := Read(path, MaxText)
	return Text(data), err
}

// Write replaces path in one step, so that a crash leaves the old content or the new.
// An existing file keeps its mode, and a link stays a link to the file that is replaced.
func Write(path string, data []byte, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	tmp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.handoff-tmp")
	if err != nil {
		return err
	}
	_, err = tmp.Write(data)
	if err = errors.Join(err, tmp.Chmod(mode), tmp.Sync(), tmp.Close()); err == nil {
		err = os.Rename(tmp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(tmp.Name())
	}
	return err
}

// Exists reports whether anything, a dangling link included, is at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Real returns path made absolute and with its links resolved, as far as it exists.
func Real(path string) string {
	abs, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	if resolved, err := filepath.EvalSymlinks(abs); err == nil {
		return resolved
	}
	if parent := filepath.Dir(abs); parent != abs {
		return filepath.Join(Real(parent), filepath.Base(abs))
	}
	return abs
}

// Within reports whether path is dir or lies beneath it, once links are resolved.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(Real(dir), Real(path))
	return err == nil && filepath.IsLocal(rel)
}
