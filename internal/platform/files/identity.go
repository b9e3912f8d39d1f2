package files

import (
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
)

// Same reports whether two paths lead to one file or folder, however they are spelled:
// through a link, a second mount, or in another letter case.
func Same(a, b string) bool {
	if a == b {
		return true
	}
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// beneath reports whether dir is, by identity, the real path or one of its parents.
func beneath(dir, path string) bool {
	want, err := os.Stat(dir)
	if err != nil {
		return false
	}
	for ; ; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(want, info) {
			return true
		}
		if path == filepath.Dir(path) {
			return false
		}
	}
}

// Equal reports whether two paths lead to regular files with the same content.
func Equal(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil || !first.Mode().IsRegular() {
		return false
	}
	second, err := os.Stat(b)
	if err != nil || !second.Mode().IsRegular() || first.Size() != second.Size() {
		return false
	}
	sum := Digest(a)
	return sum != "" && sum == Digest(b)
}

// Digest returns the SHA-256 of a file as raw bytes, or "" if it cannot be read.
func Digest(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, f); err != nil {
		return ""
	}
	return string(sum.Sum(nil))
}
