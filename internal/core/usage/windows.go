package usage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/client/transcript"
	"handoff/internal/storage/home"
)

const (
	// windowsFileSize is fixed so that one write replaces the whole file. The status line is often killed, and must
	// leave no temporary file.
	windowsFileSize = 512
	// resetJitter is how far apart two reports of one window's end may lie.
	resetJitter = 5 * time.Minute
)

func windowsFile(h home.Home, client string) string { return h.Path("windows", client) }

func readWindows(h home.Home, client string) []transcript.Window {
	var windows []transcript.Window
	data, _ := os.ReadFile(windowsFile(h, client)) // Without the file, nothing is known.
	if json.Unmarshal(data, &windows) != nil {
		return nil
	}
	return windows
}

// mergeWindows takes reports into what is known. Idle sessions and old transcripts repeat what was true earlier,
// so a report counts only if it is of a later window, or of more use in the same one.
func mergeWindows(known, reported []transcript.Window) (merged []transcript.Window, changed bool) {
	for _, report := range reported {
		at := slices.IndexFunc(known, func(w transcript.Window) bool { return w.Name == report.Name })
		if at < 0 {
			known, changed = append(known, report), true
			continue
		}
		later := report.Resets.Sub(known[at].Resets)
		isFuller := later.Abs() <= resetJitter && report.Percent > known[at].Percent
		if later > resetJitter || isFuller {
			known[at], changed = report, true
		}
	}
	return known, changed
}

// SaveWindows keeps a client's own report of its subscription's windows, if that is news.
func SaveWindows(h home.Home, client string, reported []transcript.Window) error {
	if len(reported) == 0 {
		return nil
	}
	windows, changed := mergeWindows(readWindows(h, client), reported)
	if !changed {
		return nil
	}
	data, err := json.Marshal(windows)
	if err != nil {
		return nil //nolint:nilerr // A report with an impossible number or time says nothing.
	}
	data = append(data, bytes.Repeat([]byte{' '}, max(0, windowsFileSize-len(data)))...)
	if err := overwrite(windowsFile(h, client), data); err != nil {
		return fmt.Errorf("note how much of %s's subscription is used: %w", client, err)
	}
	return nil
}

func overwrite(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

// WindowUsed returns, by client, the percentage that is used of its fullest window. A window that has reset is empty.
func WindowUsed(h home.Home, now time.Time) map[string]int {
	used := map[string]int{}
	entries, _ := os.ReadDir(h.Path("windows")) // Without the folder, nothing is known.
	for _, entry := range entries {
		for _, window := range readWindows(h, entry.Name()) {
			if window.Resets.After(now) {
				used[entry.Name()] = max(used[entry.Name()], int(min(window.Percent, 100)))
			}
		}
	}
	return used
}
