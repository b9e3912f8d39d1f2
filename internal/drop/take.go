package drop

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"handoff/internal/home"
	"handoff/internal/mail"
	"handoff/internal/plain"
	"handoff/internal/store"
	"handoff/internal/team"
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

// Written reports whether an agent's inbox file has been written since a time, be its text mail by now or not.
// It looks in the order in which text travels, so it cannot miss one on its way.
func Written(q store.Q, h home.Home, to team.Key, since time.Time) (bool, error) {
	const coarse = 20 * time.Millisecond // file times lag behind the clock
	fresh := func(name string) bool {
		info, err := os.Lstat(filepath.Join(h.Drop, name))
		return err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.ModTime().After(since.Add(-coarse))
	}
	inbox := fileName(to.Name, to.Scope)
	if fresh(inbox) {
		return true, nil
	}
	names, _ := list(h.Drop)
	for _, name := range names {
		if from, _, ok := copyOf(name); ok && team.Same(from, inbox) && fresh(name) {
			return true, nil
		}
	}
	return store.First(q, store.Column[bool], `SELECT 1 FROM (SELECT * FROM messages WHERE scope = ? ORDER BY n DESC LIMIT 1000)
		WHERE sender = ? AND recipient = ? AND created >= ?`, to.Scope, team.File, to.Name, since.UnixMilli())
}

// takeAll renames aside every inbox file that has text, and returns all copies, oldest first. A writer that is not
// done goes on into the copy, and the next one finds an empty file.
func (w *watcher) takeAll(names []string) (copies []string) {
	stamp := time.Now().UnixNano()
	for _, name := range names {
		if _, earlier, ok := copyOf(name); ok {
			copies, stamp = append(copies, name), max(stamp, earlier+1) // the clock may have been set back
		}
	}
	for _, name := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isInbox(name) }) {
		path, aside := filepath.Join(w.Home.Drop, name), fmt.Sprintf("%s.%d%s", name, stamp, taken)
		info, err := os.Lstat(path)
		switch {
		case err != nil:
		case info.Mode()&fs.ModeSymlink != 0:
			w.once(scopeOf(name), "WARN: refusing symlink event %s — ignored", shown(name))
		case !info.Mode().IsRegular():
			w.once(scopeOf(name), "WARN: refusing %s, which is not a regular file — ignored", shown(name))
		case info.Size() > 0:
			if err := os.Rename(path, filepath.Join(w.Home.Drop, aside)); err != nil {
				w.once(scopeOf(name), "WARN: delivery failed for %s — file NOT truncated; inspect and retry (%v)", shown(name), errors.Unwrap(err))
				continue
			}
			if empty, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()); err == nil {
				_ = empty.Close()
			}
			copies = append(copies, aside)
		}
	}
	return copies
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

// postAll turns the copies that are whole into mail. One that must wait keeps the later ones of its inbox waiting.
func (w *watcher) postAll(copies []string) (err error) {
	before, waiting := w.seen, map[string]bool{}
	w.seen = map[string]sight{}
	for _, name := range copies {
		inbox, _, _ := copyOf(name)
		now, whole := w.settle(filepath.Join(w.Home.Drop, name), before[name])
		if w.seen[name] = now; whole && !waiting[inbox] {
			gone, postErr := w.post(name, now)
			whole, err = gone, cmp.Or(err, postErr)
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
	if err == nil && a != nil && !a.Alive() {
		err = say(tx, m.Scope, "WARN: bound %s/%s session (%s) not found -- pane may be closed; re-run %s with HANDOFF_SCOPE=%[2]s",
			a.Name, a.Scope, Target(a), claimCommand(a.Name))
	}
	return err
}

func claimCommand(name string) string {
	if name == "impl" || name == "audit" {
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
