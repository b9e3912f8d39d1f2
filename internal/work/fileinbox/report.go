package fileinbox

import (
	"cmp"
	"database/sql"
	"log"
	"strings"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// Binding is Pane Handoff's name for an agent's tie to its pane.
func Binding(a *team.Agent) string { return a.Name + "-target." + a.Scope }

// Target names where an agent runs: its pane, else its session.
func Target(a *team.Agent) string { return cmp.Or(a.Pane.ID, a.Session.ID, "its terminal") }

// reportSwitches logs the flag and the halts, at first as they are and then as they change.
func (w *watcher) reportSwitches(names []string) (err error) {
	state := "INACTIVE"
	if w.Home.Armed() {
		state = "ACTIVE"
	}
	if w.flag == "" {
		err = cmp.Or(say(w.DB, "", "Watching %s", w.Home.Drop), say(w.DB, "", "Status: %s -- toggle with handoff-on / handoff-off", state))
	} else if w.flag != state {
		err = say(w.DB, "", "flag changed -- now %s", state)
	}
	w.flag = state
	for _, name := range names {
		if scope, ok := strings.CutPrefix(name, "HALT."); ok && team.CheckName("scope", scope) == nil {
			if reason := w.Home.Halted(scope); reason != "" {
				const most = 2000
				w.once(scope, "⛔ HALT scope=%s\n[handoff] Contents:\n%s", scope, strings.ToValidUTF8(reason[:min(len(reason), most)], ""))
			}
		} else if name == "HALT" {
			w.once("", "⛔ HALT scope=(unscoped — legacy)\n[handoff] WARN: it halts nothing — write to HALT.<scope> instead")
		}
	}
	return err
}

// reportBindings logs where agents run, at first as they are and then as they move.
func (w *watcher) reportBindings() error {
	agents, err := team.List(w.DB, "")
	if err != nil {
		return err
	}
	first := w.targets == nil
	if first {
		w.targets = map[team.Key]string{}
	}
	for _, a := range agents {
		target := cmp.Or(a.Pane.ID, a.Session.ID)
		switch {
		case target == "" || target == w.targets[a.Key()]:
			continue
		case !first:
			err = cmp.Or(err, say(w.DB, a.Scope, "target binding changed: %s.id", Binding(a)))
		case a.Alive(time.Now()):
			err = cmp.Or(err, say(w.DB, a.Scope, "Bound: %s -> %s", Binding(a), target))
		}
		w.targets[a.Key()] = target
	}
	return err
}

// reportFates logs what became of dropped mail. It says "delivered" only of mail that is proved to be in a session.
func (w *watcher) reportFates() error {
	settled, err := store.All(w.DB, func(rows *sql.Rows) (m mail.Message, err error) {
		err = rows.Scan(&m.ID, &m.Scope, &m.To, &m.State, &m.Mark)
		return m, err
	}, "SELECT id, scope, recipient, state, mark FROM dropped CROSS JOIN messages ON id = message WHERE state NOT IN ('queued', 'sent') ORDER BY n")
	for _, m := range settled {
		err = cmp.Or(err, w.DB.Write(func(tx store.Q) error {
			_, err := tx.Exec("DELETE FROM dropped WHERE message = ?", m.ID)
			return cmp.Or(err, reportFate(tx, m))
		}))
	}
	return err
}

func reportFate(tx store.Q, m mail.Message) error {
	to := strings.ToUpper(m.To) + "/" + m.Scope
	switch {
	case m.State == mail.Dead:
		return say(tx, m.Scope, "WARN: delivery failed for %s — its text is kept; run handoff retry %s", fileName(m.To, m.Scope), m.ID)
	case m.State == mail.Pasted:
		return say(tx, m.Scope, "   pasted to %s — its client has no hooks, so there is no proof", to)
	case m.State == mail.Done && m.Mark == "":
		return say(tx, m.Scope, "   %s was closed before it reached %s", m.ID, to)
	}
	return say(tx, m.Scope, "   delivered to %s — file truncated to 0 bytes (delivered-marker)", to)
}

// echo copies new lines, the hooks' too, to the courier's log.
func (w *watcher) echo() error {
	lines, err := linesAfter(w.DB, "", w.echoed, keptLines)
	for _, line := range lines {
		log.Print(line.Text)
		w.echoed = line.N
	}
	return err
}
