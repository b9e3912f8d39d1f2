package fileinbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/home"
)

// An inbox file is renamed to FILE.STAMP.taken until its text is in the store, or to FILE.STAMP.refused for good.
const (
	taken   = ".taken"
	refused = ".refused"
)

// quietTime is how long a file must stay as it is where the system cannot tell whether its writer is done.
const quietTime = 3 * time.Second

func fileName(agent, scope string) string { return "to-" + agent + "." + scope + ".txt" }

func isInbox(name string) bool {
	return strings.HasPrefix(name, "to-") && strings.HasSuffix(name, ".txt")
}

// copyOf returns the inbox file that a copy was taken from, and its stamp.
func copyOf(name string) (inbox string, stamp int64, ok bool) {
	rest, ok := strings.CutSuffix(name, taken)
	ext := filepath.Ext(rest)
	stamp, err := strconv.ParseInt(strings.TrimPrefix(ext, "."), 10, 64)
	inbox = strings.TrimSuffix(rest, ext)
	return inbox, stamp, ok && err == nil && isInbox(inbox)
}

// HasPendingText reports whether an agent's inbox file has been written since a time, with a text that is not yet mail.
func HasPendingText(h home.Home, to team.Key, since time.Time) bool {
	const coarse = 20 * time.Millisecond // file times lag behind the clock
	fresh := func(name string) bool {
		info, err := os.Lstat(filepath.Join(h.Drop, name))
		return err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.ModTime().After(since.Add(-coarse))
	}
	inbox := fileName(to.Name, to.Scope)
	if fresh(inbox) {
		return true
	}
	names, _ := list(h.Drop)
	return slices.ContainsFunc(names, func(name string) bool {
		from, _, ok := copyOf(name)
		return ok && team.Same(from, inbox) && fresh(name)
	})
}

// warning is why an inbox file was left where it is.
type warning struct{ file, text string }

// takeAll renames aside every inbox file that has text, and returns the directory's names, each inbox's copies
// oldest first. A writer that is not done goes on into the copy, and the next one finds an empty file.
func (w *watcher) takeAll() (names []string, warnings []warning, err error) {
	w.taking.Lock()
	defer w.taking.Unlock()
	names, err = list(w.Home.Drop)
	stamp := time.Now().UnixNano()
	for _, name := range names {
		if _, earlier, ok := copyOf(name); ok {
			stamp = max(stamp, earlier+1) // the clock may have been set back
		}
	}
	for _, name := range names {
		if !isInbox(name) {
			continue
		}
		aside, problem := take(w.Home.Drop, name, stamp)
		if problem != "" {
			warnings = append(warnings, warning{name, problem})
		} else if aside != "" {
			names = append(names, aside)
		}
	}
	return names, warnings, err
}

func take(dir, name string, stamp int64) (aside, problem string) {
	path, aside := filepath.Join(dir, name), fmt.Sprintf("%s.%d%s", name, stamp, taken)
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return "", ""
	case info.Mode()&fs.ModeSymlink != 0:
		return "", "refusing symlink event " + shown(name) + " — ignored"
	case !info.Mode().IsRegular():
		return "", "refusing " + shown(name) + ", which is not a regular file — ignored"
	case info.Size() == 0:
		return "", ""
	}
	if err := os.Rename(path, filepath.Join(dir, aside)); err != nil {
		return "", fmt.Sprintf("delivery failed for %s — file NOT truncated; inspect and retry (%v)", shown(name), errors.Unwrap(err))
	}
	if empty, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()); err == nil {
		_ = empty.Close()
	}
	return aside, ""
}

func shown(name string) string { return plain.Line(name, 255) }

// address reads an inbox file's name. The error is a line for the log.
func address(inbox string) (to team.Key, err error) {
	name, scope, scoped := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(inbox, "to-"), ".txt"), ".")
	switch {
	case !scoped:
		return to, fmt.Errorf("refusing unscoped %s — write to to-%s.<scope>.txt instead", shown(inbox), shown(name))
	case team.CheckName("scope", scope) != nil:
		return to, fmt.Errorf("refusing scope '%s' (must match ^[A-Za-z0-9_-]+$)", shown(scope))
	case team.CheckAgentName(name) != nil && !team.Same(name, team.User):
		return team.Key{Scope: scope}, fmt.Errorf("refusing %s — no agent can have the name '%s'", shown(inbox), shown(name))
	}
	return team.Key{Scope: scope, Name: name}, nil
}

func scopeOf(inbox string) string {
	to, _ := address(inbox)
	return to.Scope
}
