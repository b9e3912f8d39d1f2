package workspace

import (
	"context"
	"errors"
	"fmt"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
)

// launcherLookEvery is how often the pane of a launcher is looked at. Most have enrolled their agent before the first look.
const launcherLookEvery = time.Second

// LauncherWatch notices that a new pane's launcher has ended, which leaves nothing in the store if it had not got that far.
type LauncherWatch struct {
	term     terminal.Terminal
	pane     terminal.Pane
	lookedAt time.Time
}

func (l Launch) watchLauncher(pane terminal.Pane) *LauncherWatch {
	return &LauncherWatch{term: terminals.Of(pane, l.Env), pane: pane, lookedAt: time.Now()}
}

// HasEnded reports whether the pane has closed or has gone on to the person's shell. Ask it before reading the store,
// since the launcher may have done its work and its client may have ended since.
func (w *LauncherWatch) HasEnded(ctx context.Context) bool {
	if w.term == nil || time.Since(w.lookedAt) < launcherLookEvery {
		return false
	}
	w.lookedAt = time.Now()
	view, err := w.term.Look(ctx, w.pane)
	if err != nil {
		return errors.Is(err, terminal.ErrPaneGone)
	}
	first, _ := proc.Get(view.PID)
	// A shell has no arguments while it is being executed, and would then pass for an interactive one.
	return len(proc.Args(first.PID)) > 0 && first.IsInteractiveShell()
}

// waitUntilEnrolled waits until the agent has a launcher other than oldLauncher. It quotes the pane of one that fails.
func (l Launch) waitUntilEnrolled(ctx context.Context, svc *delivery.Service, pane terminal.Pane, oldLauncher proc.ID) error {
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	changes := watch.On(ctx, svc.Home.Events())
	launcher := l.watchLauncher(pane)
	for {
		hasEnded := launcher.HasEnded(ctx)
		a, err := team.Get(svc.DB, l.Scope, l.Name)
		if err != nil {
			return fmt.Errorf("look up %s: %w", l.Name, err)
		}
		if a != nil && a.Launcher.PID != 0 && a.Launcher != oldLauncher {
			return nil
		}
		if hasEnded || changes.Sleep(ctx, launcherLookEvery) != nil {
			return l.notStarted(context.WithoutCancel(ctx), pane)
		}
	}
}

func (l Launch) notStarted(ctx context.Context, pane terminal.Pane) error {
	text := "the pane of " + l.Name + " did not start its client"
	if printed := ExitOutput(ctx, pane, l.Env); printed != "" {
		text += ": " + printed
	}
	return fault.Refuse("%s", text).WithHint("see what goes wrong with `handoff run %s=%s`", l.Name, l.storedSession().GivenName)
}
