package fileinbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/core/team"
	"handoff/internal/storage/home"
)

// HasPendingText reports whether an agent's inbox file has been written since a time, with a text that is not yet mail.
func HasPendingText(h home.Home, to team.Key, since time.Time) bool {
	const fileTimeLag = 20 * time.Millisecond // File times lag behind the clock.
	hasNewText := func(name string) bool {
		info, err := os.Lstat(filepath.Join(h.Drop, name))
		return err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.ModTime().After(since.Add(-fileTimeLag))
	}
	inbox := inboxName(to.Name, to.Scope)
	if hasNewText(inbox) {
		return true
	}
	names, _ := listFiles(h.Drop) // A directory that cannot be read has no text to deliver.
	return slices.ContainsFunc(names, func(name string) bool {
		from, _, isCopy := parseCopyName(name)
		return isCopy && team.Same(from, inbox) && hasNewText(name)
	})
}

// warning is why an inbox file was left where it is.
type warning struct{ file, text string }

// takeAll renames every inbox file that has text to a copy, and returns the directory's names, with each inbox's copies
// oldest first. A writer that is not done goes on writing to the copy, and the next one finds an empty file.
func (w *watcher) takeAll() (names []string, warnings []warning, err error) {
	w.taking.Lock()
	defer w.taking.Unlock()
	names, err = listFiles(w.Home.Drop)
	if err != nil {
		return nil, nil, err
	}
	stamp := nextStamp(names, w.Now())
	var copies []string
	for _, name := range names {
		if !isInbox(name) {
			continue
		}
		taken, err := take(w.Home.Drop, name, stamp)
		if err != nil {
			warnings = append(warnings, warning{file: name, text: err.Error()})
		} else if taken {
			copies = append(copies, copyName(name, stamp))
		}
	}
	return append(names, copies...), warnings, nil
}

// nextStamp returns a stamp above that of every copy among these names, even if the clock has been set back.
func nextStamp(names []string, now time.Time) int64 {
	stamp := now.UnixNano()
	for _, name := range names {
		if _, earlier, isCopy := parseCopyName(name); isCopy {
			stamp = max(stamp, earlier+1)
		}
	}
	return stamp
}

// take renames an inbox file that has text, and leaves an empty one in its place. The error is a line for the log.
func take(dir, name string, stamp int64) (taken bool, err error) {
	path := filepath.Join(dir, name)
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return false, nil // The file has gone meanwhile.
	case info.Mode()&fs.ModeSymlink != 0:
		return false, fmt.Errorf("refusing symlink event %s — ignored", printable(name))
	case !info.Mode().IsRegular():
		return false, fmt.Errorf("refusing %s, which is not a regular file — ignored", printable(name))
	case info.Size() == 0:
		return false, nil
	}
	if err := os.Rename(path, filepath.Join(dir, copyName(name, stamp))); err != nil {
		return false, fmt.Errorf("delivery failed for %s — file NOT truncated; inspect and retry (%w)", printable(name), errors.Unwrap(err))
	}
	// This fails if the next writer has been quicker, and then its file must stay.
	if empty, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()); err == nil {
		_ = empty.Close()
	}
	return true, nil
}

// listFiles returns the names in dir, in order, without its subdirectories.
func listFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}
