// Package files reads text as people save it and writes files atomically.
package files

import (
	"os"
	"path/filepath"
)

// Exists reports whether anything, a dangling link included, is at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Special reports whether path leads to something other than a plain file: a folder, a device, or a pipe, which blocks its reader.
func Special(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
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

// Within reports whether path is dir or lies beneath it, once links are resolved and however either is spelled.
func Within(dir, path string) bool {
	dir, path = Real(dir), Real(path)
	if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
		return true
	}
	return beneath(dir, path)
}
