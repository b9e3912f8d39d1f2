package fileinbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"handoff/internal/client/skills"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/store"
)

// quietTime is how long a file must stay as it is where the system cannot tell whether its writer is done.
const quietTime = 3 * time.Second

// copyState is a copy's size and modification time, and since when they are known to be so.
type copyState struct {
	size, modified int64
	since          time.Time
}

// postAll turns the copies that are complete into mail. One that must wait keeps the later ones of its inbox waiting.
// It returns the first error, and goes on with the other inboxes.
func (w *watcher) postAll(names []string) error {
	before := w.copies
	w.copies = map[string]copyState{}
	blocked := map[string]bool{}
	var firstErr error
	for _, name := range names {
		inbox, _, isCopy := parseCopyName(name)
		if !isCopy {
			continue
		}
		state, complete := w.checkWriter(filepath.Join(w.Home.Drop, name), before[name])
		w.copies[name] = state
		switch {
		case !complete:
			blocked[inbox] = true
			if state.size > 0 && w.Now().Sub(state.since) > 2*quietTime {
				w.logOnce(scopeOf(inbox), "WARN: a writer still has %s open — its text waits in %s, and later ones behind it",
					printable(inbox), printable(name))
			}
		case !blocked[inbox]:
			gone, err := w.post(name, state)
			blocked[inbox] = !gone
			if firstErr == nil {
				firstErr = err
			}
		}
	}
	return firstErr
}

// checkWriter reports whether a copy's writer is done. If not, it sets the time of the next scan.
func (w *watcher) checkWriter(path string, before copyState) (state copyState, complete bool) {
	open, known := openForWriting(path)
	info, err := os.Lstat(path)
	if err != nil {
		return copyState{}, false
	}
	now := w.Now()
	state = copyState{size: info.Size(), modified: info.ModTime().UnixNano(), since: before.since}
	if state != before {
		state.since = now
	}
	quiet := now.Sub(state.since)
	switch {
	case known && open:
		// The close event comes a moment before the file counts as closed, so it is not relied on alone.
		w.scanWithin(min(max(quiet/4, 5*time.Millisecond), time.Second))
	case !known && quiet < quietTime:
		w.scanWithin(quietTime - quiet)
	case !known && proc.HasWriter(path):
		w.scanWithin(quietTime)
	default:
		return state, true
	}
	return state, false
}

// post sends or refuses a complete copy, and reports whether it is out of the way.
func (w *watcher) post(name string, state copyState) (gone bool, err error) {
	path := filepath.Join(w.Home.Drop, name)
	inbox, stamp, _ := parseCopyName(name)
	to, err := addressOf(inbox)
	if err != nil {
		return w.refuse(name, to.Scope, err)
	}
	box, agent, err := w.recipient(to)
	if err != nil {
		return false, err
	}
	if box.Name == "" {
		w.logOnce(to.Scope, "WARN: no target bound for %s scope=%s -- run %s with HANDOFF_SCOPE=%[2]s\n[handoff]    its text waits in %[4]s",
			to.Name, to.Scope, claimCommand(to.Name), name)
		return false, nil
	}
	body, err := readCopy(path)
	if err != nil {
		return w.refuse(name, to.Scope, fmt.Errorf("refusing %s — %w", inbox, err))
	}
	if strings.TrimSpace(body) == "" && state.size <= mail.MaxBody {
		return true, os.Remove(path)
	}
	if err := mail.CheckBody(body); err != nil {
		return w.refuse(name, to.Scope, fmt.Errorf("refusing %s — %w", inbox, err))
	}
	m := &mail.Message{Scope: box.Scope, From: team.File, To: box.Name, Body: body, Hops: 1}
	// With this key, a courier that dies before it has removed the copy does not send it twice.
	m.Key = fmt.Sprint(strings.ToLower(to.Name), " ", stamp, " ", state.modified, " ", len(body))
	if err := w.DB.Write(func(tx store.Q) error { return queue(tx, m, agent, w.Now()) }); err != nil {
		w.logOnce(to.Scope, "WARN: delivery failed for %s — its text waits in %s: %v", inbox, name, err)
		return false, err
	}
	if after, complete := w.checkWriter(path, state); !complete || after != state {
		w.scanWithin(0)
		return false, nil // A writer came after all, and what it leaves is sent too.
	}
	return true, os.Remove(path)
}

// recipient returns the box for an address, and its agent unless it is the user's. The box is empty if there is nobody yet.
func (w *watcher) recipient(to team.Key) (mail.Box, *team.Agent, error) {
	agent, err := team.Get(w.DB, to.Scope, to.Name)
	if err != nil {
		return mail.Box{}, nil, err
	}
	scope, err := team.GetScope(w.DB, to.Scope)
	switch {
	case err != nil:
		return mail.Box{}, nil, err
	case agent != nil:
		return mail.Box{Scope: scope.Name, Name: agent.Name}, agent, nil
	case team.Same(to.Name, team.User) && scope.Name != "":
		return mail.Box{Scope: scope.Name, Name: team.User}, nil, nil
	}
	return mail.Box{}, nil, nil
}

// queue stores a file's message and logs it. a is nil for mail to the user.
func queue(tx store.Q, m *mail.Message, a *team.Agent, now time.Time) error {
	fresh, err := mail.Add(tx, m)
	if err != nil || !fresh {
		return err
	}
	if _, err := tx.Exec("INSERT INTO dropped VALUES (?)", m.ID); err != nil {
		return fmt.Errorf("note that %s came from a file: %w", m.ID, err)
	}
	if err := logf(tx, m.Scope, "-> %s scope=%s (%d lines)", strings.ToUpper(m.To), m.Scope, strings.Count(m.Body, "\n")); err != nil {
		return err
	}
	if a == nil || a.Alive(now) {
		return nil
	}
	return logf(tx, m.Scope, "WARN: bound %s/%s session (%s) not found -- pane may be closed; re-run %s with HANDOFF_SCOPE=%[2]s",
		a.Name, a.Scope, Target(a), claimCommand(a.Name))
}

func claimCommand(name string) string {
	if name == skills.Implementer || name == skills.Auditor {
		return "handoff-claim-" + name
	}
	return "handoff claim " + name
}

// refuse keeps a copy that cannot become mail under a name that no scan takes up again, and logs why.
func (w *watcher) refuse(name, scope string, why error) (gone bool, err error) {
	kept := strings.TrimSuffix(name, takenSuffix) + refusedSuffix
	if err := os.Rename(filepath.Join(w.Home.Drop, name), filepath.Join(w.Home.Drop, kept)); err != nil {
		return false, err
	}
	return true, logf(w.DB, scope, "WARN: %v\n[handoff]    its text is kept in %s", why, printable(kept))
}

// readCopy follows no link and waits for no pipe, whatever has been put in the copy's place.
func readCopy(path string) (string, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	if !isRegularFileAt(f, path) {
		return "", errors.New("it is not a regular file")
	}
	return mail.ReadBody(f)
}

func isRegularFileAt(f *os.File, path string) bool {
	opened, err := f.Stat()
	if err != nil {
		return false
	}
	listed, err := os.Lstat(path)
	return err == nil && opened.Mode().IsRegular() && os.SameFile(opened, listed)
}
