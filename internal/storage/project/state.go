package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/storage/config"
)

// Lock prepares the .handoff folder of root, and waits for the lock of that name in it.
func Lock(root, name string) (*os.File, error) {
	if err := Prepare(root); err != nil {
		return nil, err
	}
	lock, err := files.Lock(filepath.Join(root, Folder, name))
	return lock, Unwritable(err)
}

// WriteJSON replaces a state file under .handoff.
func WriteJSON(path string, value any) error {
	if err := config.RefuseLinks(path); err != nil {
		return err
	}
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return Unwritable(files.Write(path, append(data, '\n'), 0o644))
}

// ReadJSON reads a state file as people save it, and names the line of a fault.
func ReadJSON(path string, into any) error {
	text, err := files.ReadText(path)
	if err != nil {
		return err
	}
	err = json.Unmarshal([]byte(text), into)
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, err = wrong.Offset, fmt.Errorf("a JSON %s does not belong here", wrong.Value)
	} else {
		return err
	}
	return fmt.Errorf("line %d: %w", 1+strings.Count(text[:min(int(offset), len(text))], "\n"), err)
}
