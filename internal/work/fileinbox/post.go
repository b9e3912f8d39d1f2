package fileinbox

import (
	"cmp"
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

// postAll turns the copies that are whole into mail. One that must wait keeps the later ones of its inbox waiting.
func (w *watcher) postAll(names []string) (err error) {
	before, waiting := w.seen, map[string]bool{}
	w.seen = map[string]sight{}
	for _, name := range names {
		inbox, _, ok := copyOf(name)
		if !ok {
			continue
		}
		now, whole := w.settle(filepath.Join(w.Home.Drop, name), before[name])
		if w.seen[name] = now; whole && !waiting[inbox] {
			gone, postErr := w.post(name, now)
			whole, err = gone, cmp.Or(err, postErr)
		} else if !whole && time.Since(now.since) > 2*quietTime && now.size > 0 {
			w.once(scopeOf(inbox), "WARN: a writer still has %s open — its text waits in %s, and later ones behind it", shown(inbox), shown(name))
		}
		waiting[inbox] = waiting[inbox] || !whole
	}
	return err
}

// sight is a copy's size and time, and since when we know them to be so.
type sight struct {
	size, changed int64
	since         time.Time
}

// settle reports whether a copy's writer is done, and else sets the time of the next look.
func (w *watcher) settle(path string, before sight) (now sight, whole bool) {
	open, known := openForWriting(path)
	info, err := os.Lstat(path)
	if err != nil {
		return now, false
	}
	now = sight{info.Size(), info.ModTime().UnixNano(), before.since}
	if now != before {
		now.since = time.Now()
	}
	quiet := time.Since(now.since)
	switch {
	case known && open:
		// The close event comes a moment before the file counts as closed, so it is not relied on alone.
		w.soon(min(max(quiet/4, 5*time.Millisecond), time.Second))
		return now, false
	case !known && quiet < quietTime:
		w.soon(quietTime - quiet)
		return now, false
	case !known && proc.HasWriter(path):
		w.soon(quietTime)
		return now, false
	}
	return now, true
}

// post sends or refuses a whole copy, and reports whether it is out of the way.
func (w *watcher) post(name string, was sight) (gone bool, err error) {
	path := filepath.Join(w.Home.Drop, name)
	inbox, stamp, _ := copyOf(name)
	to, err := address(inbox)
	if err != nil {
		return w.refuse(name, to.Scope, err)
	}
	a, err := team.Get(w.DB, to.Scope, to.Name)
	if err != nil {
		return false, err
	}
	scope, err := team.GetScope(w.DB, to.Scope)
	if err != nil {
		return false, err
	}
	if a == nil && (!team.Same(to.Name, team.User) || scope.Name == "") {
		w.once(to.Scope, "WARN: no target bound for %s scope=%s -- run %s with HANDOFF_SCOPE=%[2]s\n[handoff]    its text waits in %[4]s", to.Name, to.Scope, claimCommand(to.Name), name)
		return false, nil
	}
	body, err := read(path)
	if err == nil && strings.TrimSpace(body) == "" && was.size <= mail.MaxBody {
		return true, os.Remove(path)
	}
	if err = cmp.Or(err, mail.CheckBody(body)); err != nil {
		return w.refuse(name, to.Scope, fmt.Errorf("refusing %s — %w", inbox, err))
	}
	// With this key, a courier that dies before it has removed the copy does not send it twice.
	m := &mail.Message{Scope: scope.Name, From: team.File, To: team.User, Body: body, Hops: 1,
		Key: fmt.Sprint(strings.ToLower(to.Name), " ", stamp, " ", was.changed, " ", len(body))}
	if a != nil {
		m.To = a.Name
	}
	if err := w.DB.Write(func(tx store.Q) error { return queue(tx, m, a) }); err != nil {
		w.once(to.Scope, "WARN: delivery failed for %s — its text waits in %s: %v", inbox, name, err)
		return false, err
	}
	if now, whole := w.settle(path, was); !whole || now != was {
		w.soon(0)
		return false, nil // a writer came after all, and what it leaves is sent too
	}
	return true, os.Remove(path)
}

func queue(tx store.Q, m *mail.Message, a *team.Agent) error {
	fresh, err := mail.Add(tx, m)
	if err != nil || !fresh {
		return err
	}
	_, err = tx.Exec("INSERT INTO dropped VALUES (?)", m.ID)
	err = cmp.Or(err, say(tx, m.Scope, "-> %s scope=%s (%d lines)", strings.ToUpper(m.To), m.Scope, strings.Count(m.Body, "\n")))
	if err == nil && a != nil && !a.Alive(time.Now()) {
		err = say(tx, m.Scope, "WARN: bound %s/%s session (%s) not found -- pane may be closed; re-run %s with HANDOFF_SCOPE=%[2]s",
			a.Name, a.Scope, Target(a), claimCommand(a.Name))
	}
	return err
}

func claimCommand(name string) string {
	if name == skills.Implementer || name == skills.Auditor {
		return "handoff-claim-" + name
	}
	return "handoff claim " + name
}

func (w *watcher) refuse(name, scope string, why error) (gone bool, err error) {
	kept := strings.TrimSuffix(name, taken) + refused
	if err := os.Rename(filepath.Join(w.Home.Drop, name), filepath.Join(w.Home.Drop, kept)); err != nil {
		return false, err
	}
	return true, say(w.DB, scope, "WARN: %v\n[handoff]    its text is kept in %s", why, shown(kept))
}

// read follows no link and waits for no pipe, whatever has been put in the copy's place.
func read(path string) (string, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	opened, err := f.Stat()
	if listed, listErr := os.Lstat(path); err != nil || listErr != nil || !opened.Mode().IsRegular() || !os.SameFile(opened, listed) {
		return "", errors.New("it is not a regular file")
	}
	return mail.ReadBody(f)
}
