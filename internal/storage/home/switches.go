package home

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// NoReason stands for the text of a HALT file that has none.
const NoReason = "no reason given"

// Armed reports whether mail is handed over at all.
func (h Home) Armed() bool { return files.Exists(filepath.Join(h.Drop, "active")) }

// Arm turns the handing over of mail on or off for every scope.
func (h Home) Arm(on bool) error { return h.setSwitch("active", on, "") }

// HaltFile is the file whose presence halts a scope.
func (h Home) HaltFile(scope string) string { return filepath.Join(h.Drop, "HALT."+scope) }

// Halted returns why the scope is halted, or "". Anything at that path halts it, readable or not.
func (h Home) Halted(scope string) string {
	info, err := os.Lstat(h.HaltFile(scope))
	if err != nil {
		return ""
	}
	if info.Mode().IsRegular() && info.Size() <= 1<<20 {
		text, _ := files.ReadText(h.HaltFile(scope))
		if text = strings.TrimSpace(text); text != "" {
			return text
		}
	}
	return NoReason
}

// Halt stops the handing over of mail in a scope.
func (h Home) Halt(scope, reason string) error {
	return h.setSwitch("HALT."+scope, true, strings.TrimSpace(reason)+"\n")
}

// Resume lifts a halt, if there is one.
func (h Home) Resume(scope string) error { return h.setSwitch("HALT."+scope, false, "") }

func (h Home) setSwitch(name string, on bool, text string) error {
	path := filepath.Join(h.Drop, name)
	var err error
	if on {
		err = writeSwitch(path, text)
	} else {
		err = removeSwitch(path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fault.Refuse("cannot set the switch %s: %w", path, err).WithHint("make %s writable, or point HANDOFF_DROP elsewhere", h.Drop)
	}
	h.Announce()
	return nil
}

// writeSwitch replaces a link at path instead of writing through it.
func writeSwitch(path, text string) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return files.Write(path, []byte(text), 0o600)
}

func removeSwitch(path string) error {
	if !files.Exists(path) {
		return nil
	}
	return os.Remove(path)
}
