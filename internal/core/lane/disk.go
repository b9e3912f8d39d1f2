package lane

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// diskError turns a failed write into a refusal. It passes nil through.
func diskError(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fault.Refuse("%s: %w", fmt.Sprintf(format, args...), err).
		WithHint("check that the disk has room and that you may write there, and run the command again")
}

// tempDir makes a folder for git to work in, and returns its real path.
func tempDir(prefix string) (string, error) {
	dir, err := os.MkdirTemp("", prefix)
	if err != nil {
		return "", fault.Refuse("cannot make a temporary folder: %w", err).WithHint("set TMPDIR to one that you may write to")
	}
	return files.Real(dir), nil
}

// writeFunc is files.Write, which waits for the disk, or os.WriteFile, which does not.
type writeFunc func(name string, data []byte, mode fs.FileMode) error

// writeJSON stores a value in a file.
func writeJSON(write writeFunc, name string, value any, mode fs.FileMode) error {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encode %s: %w", filepath.Base(name), err)
	}
	return write(name, data, mode)
}

// readJSON reports whether the file exists and holds a whole value.
func readJSON(name string, into any) bool {
	data, err := os.ReadFile(name)
	return err == nil && json.Unmarshal(data, into) == nil
}

// writeUnder writes a file beneath dir, with the folders above it.
func writeUnder(dir, name string, data []byte, mode fs.FileMode) error {
	file := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return files.Write(file, data, mode)
}

// isRegularFile reports whether name is a plain file, and not a link to one.
func isRegularFile(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode().IsRegular()
}
