// Package files reads text as people save it and writes files atomically.
package files

import (
	"errors"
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

// ReadText reads a file of at most 32 MiB through Text.
func ReadText(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > 32<<20 {
		return "", &fs.PathError{Op: "read", Path: path, Err: errors.New("it is past the limit of 32 MiB for a text file")}
	}
	data, err := os.ReadFile(path)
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
