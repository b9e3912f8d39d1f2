package fileinbox

import (
	"cmp"
	"fmt"
	"log"
	"strings"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// maxHaltBytes is how much of a halt's reason is logged.
const maxHaltBytes = 2000

// Binding is Pane Handoff's name for an agent's tie to its pane.
func Binding(a *team.Agent) string { return a.Name + "-target." + a.Scope }

// Target names where an agent runs: its pane, else its session.
func Target(a *team.Agent) string { return cmp.Or(a.Pane.ID, a.Session.ID, "its terminal") }

// reportSwitches logs the flag and the halts among these file names, at first as they are and then as they change.
func (w *watcher) reportSwitches(names []string) error {
	err := w.reportFlag()
	for _, name := range names {
		w.reportHalt(name)
	}
	return err
}

func (w *watcher) reportFlag() error {
	before := w.flag
	w.flag = "INACTIVE"
	if w.Home.Armed() {
		w.flag = "ACTIVE"
	}
	switch before {
	case w.flag:
		return nil
	case "":
		if err := logf(w.DB, "", "Watching %s", w.Home.Drop); err != nil {
			return err
		}
		return logf(w.DB, "", "Status: %s -- toggle with handoff-on / handoff-off", w.flag)
	default:
		return logf(w.DB, "", "flag changed -- now %s", w.flag)
	}
}

func (w *watcher) reportHalt(fileName string) {
	if fileName == "HALT" {
		w.logOnce("", "⛔ HALT scope=(unscoped — legacy)\n[handoff] WARN: it halts nothing — write to HALT.<scope> instead")
		return
	}
	scope, isHalt := strings.CutPrefix(fileName, "HALT.")
	if !isHalt || team.CheckName("scope", scope) != nil {
		return
	}
	if reason := w.Home.Halted(scope); reason != "" {
		start := strings.ToValidUTF8(reason[:min(len(reason), maxHaltBytes)], "")
		w.logOnce(scope, "⛔ HALT scope=%s\n[handoff] Contents:\n%s", scope, start)
	}
}

// reportBindings logs where agents run, at first as they are and then as they move.
func (w *watcher) reportBindings() error {
	agents, err := team.List(w.DB, "")
	if err != nil {
		return err
	}
	isFirstScan := w.targets == nil
	if isFirstScan {
		w.targets = map[team.Key]string{}
	}
	for _, a := range agents {
		target := cmp.Or(a.Pane.ID, a.Session.ID)
		if target == "" || target == w.targets[a.Key()] {
			continue
		}
		w.targets[a.Key()] = target
		if !isFirstScan {
			err = logf(w.DB, a.Scope, "target binding changed: %s.id", Binding(a))
		} else if a.Alive(w.Now()) {
			err = logf(w.DB, a.Scope, "Bound: %s -> %s", Binding(a), target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reportOutcomes logs what became of the mail that came from files, once for each message.
func (w *watcher) reportOutcomes() error {
	ids, err := store.All(w.DB, store.Column[string], "SELECT message FROM dropped")
	if err != nil || len(ids) == 0 {
		return err
	}
	outcomes, err := mail.Outcomes(w.DB, ids)
	if err != nil {
		return err
	}
	for _, outcome := range outcomes {
		err := w.DB.Write(func(tx store.Q) error {
			if _, err := tx.Exec("DELETE FROM dropped WHERE message = ?", outcome.ID); err != nil {
				return err
			}
			return logf(tx, outcome.To.Scope, "%s", describeOutcome(outcome))
		})
		if err != nil {
			return fmt.Errorf("log what became of %s: %w", outcome.ID, err)
		}
	}
	return nil
}

// describeOutcome says "delivered" only of mail that is proved to be in a session.
func describeOutcome(o mail.Outcome) string {
	to := strings.ToUpper(o.To.Name) + "/" + o.To.Scope
	switch {
	case o.State == mail.Dead:
		return fmt.Sprintf("WARN: delivery failed for %s — its text is kept; run handoff retry %s", inboxName(o.To.Name, o.To.Scope), o.ID)
	case o.State == mail.Pasted:
		return fmt.Sprintf("   pasted to %s — its client has no hooks, so there is no proof", to)
	case o.State == mail.Done && o.Mark == "":
		return fmt.Sprintf("   %s was closed before it reached %s", o.ID, to)
	}
	return fmt.Sprintf("   delivered to %s — file truncated to 0 bytes (delivered-marker)", to)
}

// echo copies new lines, the hooks' too, to the courier's log.
func (w *watcher) echo() error {
	lines, err := linesAfter(w.DB, "", w.lastEcho, keptLines)
	if err != nil {
		return err
	}
	for _, line := range lines {
		log.Print(line.Text)
		w.lastEcho = line.N
	}
	return nil
}
