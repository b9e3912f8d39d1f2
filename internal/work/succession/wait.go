package succession

import (
	"cmp"
	"context"
	"errors"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
	"handoff/internal/work/workspace"
)

var errStillborn = errors.New("the successor ended before it was up")

const (
	// hooklessTime is how long a client that fires no hook must live to count as up.
	hooklessTime = 2 * time.Second
	// execTime outlasts the moment in which a launcher, turning into its client, looks like a process that has ended.
	execTime = 1500 * time.Millisecond
)

// wait is a launch whose heir is awaited.
type wait struct {
	*Handoff
	desk    *delivery.Request
	launch  workspace.Launch
	how     LaunchOptions
	seconds int

	looked time.Time // when the heir's screen was last read
	asked  string    // what its dialog was last seen to ask
}

// up returns once the name has moved.
func (w *wait) up(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, time.Duration(max(1, w.seconds))*time.Second)
	defer cancel()
	db, key, changes := w.desk.DB, w.launch.Key, watch.On(limited, w.desk.Home.Events())
	var expected, missed time.Time // since when the heir is known, and since when its process is not found
	for {
		heir, err := delivery.PendingSuccessor(db, key)
		if err != nil {
			return err
		}
		a, err := team.Get(db, key.Scope, key.Name)
		switch old := w.subject.agent; {
		case err != nil:
			return err
		case heir == nil && a != nil && a.Launcher.PID != 0 && (old == nil || a.Launcher != old.Launcher):
			return w.stillAtRest(ctx)
		case heir == nil:
		case !heir.Process.Alive():
			if missed = cmp.Or(missed, time.Now()); time.Since(missed) > execTime {
				return errStillborn
			}
		case expected.IsZero() || !missed.IsZero():
			expected, missed = time.Now(), time.Time{}
		case clients.Named(heir.Client).Traits().Hookless && time.Since(expected) > hooklessTime:
			if _, err := w.desk.PromoteSuccessor(heir, ""); err != nil {
				return err
			}
			return errors.Join(w.prompt(heir.Client, heir.Process), w.stillAtRest(ctx))
		}
		if heir != nil {
			w.tellOfDialog(limited, heir)
		}
		if changes.Sleep(limited, 250*time.Millisecond) != nil {
			return fault.Refuse("the successor is not up yet, so the old session is still in charge").Exits(fault.WaitEnded).
				WithHint("%s; it takes over as soon as it is up", cmp.Or(w.asked, "see whether its pane asks something"))
		}
	}
}

// tellOfDialog names a dialog that keeps the heir from starting, once.
func (w *wait) tellOfDialog(ctx context.Context, heir *delivery.Successor) {
	if time.Since(w.looked) < time.Second {
		return
	}
	w.looked = time.Now()
	_, reading, _ := delivery.ReadScreen(ctx, &team.Agent{Client: heir.Client, Session: heir.Session, Process: heir.Process, Pane: heir.Pane})
	if reading.Activity != client.Asking {
		return
	}
	asked := delivery.DialogQuestion(reading.Dialog) + "; answer it with `" + plain.Shell("handoff", "attach", heir.Pane.ID) + "`"
	if asked != w.asked && w.how.Tell != nil {
		w.how.Tell(heir.Name + ": " + asked + ".")
	}
	w.asked = asked
}

// stillAtRest looks again before a pane is closed, since a person may have begun to type in it.
func (w *wait) stillAtRest(ctx context.Context) error {
	if !w.how.Replace {
		return nil
	}
	if err := w.mayReplace(ctx, w.how); err != nil {
		return fault.Refuse("the successor has taken over, but %w", err).WithHint("close the old pane yourself")
	}
	return nil
}

// prompt sends the first prompt as mail, to a client without hooks, and enters its process in the chain in place of a session.
func (w *wait) prompt(clientName string, p proc.ID) error {
	return w.desk.DB.Write(func(tx store.Q) error {
		_, err := tx.Exec("DELETE FROM successors WHERE session = ?", w.ID) // Crown knows of no better name
		if err == nil {
			_, err = mail.Add(tx, &mail.Message{Scope: w.Scope, From: team.System, To: w.launch.Name, Type: mail.TypeNotice, Body: w.shortPrompt()})
		}
		return cmp.Or(err, delivery.RecordSuccession(tx, processSession(p), clientName, w.ID))
	})
}

// stillborn closes the pane of a successor that has ended, and quotes what it left there.
func (w *wait) stillborn(ctx context.Context, pane terminal.Pane) error {
	screen := workspace.ExitOutput(ctx, pane, w.launch.Env)
	if term := terminals.Of(pane, w.launch.Env); term != nil {
		_ = term.Close(ctx, pane) // the refusal stands without it
	}
	if err := delivery.CancelSuccessor(w.desk.DB, w.launch.Key); err != nil {
		return err
	}
	return fault.Refuse("%w, so the old session stays in charge. Its screen: %s", errStillborn, screen).
		WithHint("mend that, and run `%s`", w.Command(w.how))
}
