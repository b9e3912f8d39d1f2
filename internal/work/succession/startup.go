package succession

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lineage"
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

var errEndedEarly = errors.New("the successor ended before it was up")

const (
	// hooklessTime is how long a client that fires no hook must live to count as up.
	hooklessTime = 2 * time.Second
	// execTime outlasts the moment in which a launcher, turning into its client, looks like a process that has ended.
	execTime = 1500 * time.Millisecond
	pollTime = 250 * time.Millisecond
)

// startup starts one successor, and follows it until it has taken over.
type startup struct {
	*Handoff
	request *delivery.Request
	launch  workspace.Launch
	options LaunchOptions
	timeout time.Duration

	aliveSince, missingSince time.Time // They say since when the successor's process has been found, or not found.
	screenReadAt             time.Time
	dialog                   string // It is what the successor's screen was last seen to ask.
}

// execHere turns this process into the successor. It returns only if that fails.
func (s *startup) execHere(ctx context.Context) error {
	launch := s.launch
	if clients.Named(launch.Client).Traits().Hookless { // No hook will promote it, so it takes the name at once.
		launch.Succeeds, launch.Force = "", true
		me, _ := proc.Get(os.Getpid())
		if err := s.mailPrompt(launch.Client, me.ID); err != nil {
			return err
		}
	}
	return launch.Exec(ctx, s.request.Service, s.request.Env)
}

// openPane starts the successor in a pane, and returns once it has the name.
func (s *startup) openPane(ctx context.Context) (terminal.Pane, error) {
	place := workspace.OpenOptions{WaitUntilUp: s.waitUntilUp}
	old := s.predecessor.agent
	// The pane of an agent that has exited is a person's shell now, so it is not replaced.
	if s.options.Replace && old.Alive(s.request.Now()) {
		place.Pane, place.Replace = old.Pane, true
	}
	pane, err := workspace.Open(ctx, s.request, s.launch, place)
	switch {
	case errors.Is(err, errEndedEarly):
		return pane, s.cleanUpEarlyEnd(ctx, pane)
	case err != nil:
		return pane, err
	case place.Replace:
		return pane, workspace.StopBackground(ctx, old)
	}
	return pane, nil
}

// waitUntilUp returns once the name has moved.
func (s *startup) waitUntilUp(ctx context.Context, launcher *workspace.LauncherWatch) error {
	limited, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	changes := watch.On(limited, s.request.Home.Events())
	for {
		isUp, err := s.poll(limited, launcher)
		if err != nil {
			return err
		}
		if isUp {
			return s.checkStillIdle(ctx)
		}
		if changes.Sleep(limited, pollTime) != nil {
			return fault.Refuse("the successor is not up yet, so the old session is still in charge").Exits(fault.WaitEnded).
				WithHint("%s; it takes over as soon as it is up", cmp.Or(s.dialog, "see whether its pane asks something"))
		}
	}
}

// poll looks at the successor once, and reports whether it has the name.
func (s *startup) poll(ctx context.Context, launcher *workspace.LauncherWatch) (bool, error) {
	hasEnded := launcher.HasEnded(ctx)
	successor, err := delivery.PendingSuccessor(s.request.DB, s.launch.Key)
	if err != nil {
		return false, fmt.Errorf("look for the successor of %s: %w", s.launch.Name, err)
	}
	if successor == nil { // Either it has not registered yet, or it was promoted.
		hasMoved, err := s.hasNameMoved()
		if err == nil && !hasMoved && hasEnded {
			return false, errEndedEarly
		}
		return hasMoved, err
	}
	now := s.request.Now()
	switch {
	case !successor.Process.Alive():
		if s.missingSince.IsZero() {
			s.missingSince = now
		}
		if now.Sub(s.missingSince) > execTime {
			return false, errEndedEarly
		}
	case s.aliveSince.IsZero() || !s.missingSince.IsZero():
		s.aliveSince, s.missingSince = now, time.Time{}
	case clients.Named(successor.Client).Traits().Hookless && now.Sub(s.aliveSince) > hooklessTime:
		if _, err := s.request.PromoteSuccessor(successor, ""); err != nil {
			return false, err
		}
		return true, s.mailPrompt(successor.Client, successor.Process)
	}
	s.reportDialog(ctx, successor, now)
	return false, nil
}

// hasNameMoved reports whether the name is held by an agent from a new launch.
func (s *startup) hasNameMoved() (bool, error) {
	a, err := team.Get(s.request.DB, s.launch.Scope, s.launch.Name)
	if err != nil {
		return false, fmt.Errorf("find the agent %s: %w", s.launch.Name, err)
	}
	if a == nil || a.Launcher.PID == 0 {
		return false, nil
	}
	old := s.predecessor.agent
	return old == nil || a.Launcher != old.Launcher, nil
}

// reportDialog tells the user, once, of a dialog that keeps the successor from starting.
func (s *startup) reportDialog(ctx context.Context, successor *delivery.Successor, now time.Time) {
	if now.Sub(s.screenReadAt) < time.Second {
		return
	}
	s.screenReadAt = now
	asAgent := &team.Agent{Client: successor.Client, Session: successor.Session, Process: successor.Process, Pane: successor.Pane}
	_, state, _ := delivery.ReadScreen(ctx, asAgent) // A screen that cannot be read shows no dialog.
	if state.Activity != client.Asking {
		return
	}
	dialog := delivery.DialogQuestion(state.Dialog) + "; answer it with `" + plain.Shell("handoff", "attach", successor.Pane.ID) + "`"
	if dialog != s.dialog {
		s.options.tell(successor.Name + ": " + dialog + ".")
	}
	s.dialog = dialog
}

// checkStillIdle looks again before a pane is closed, since a person may have begun to type in it.
func (s *startup) checkStillIdle(ctx context.Context) error {
	if !s.options.Replace {
		return nil
	}
	if err := s.checkReplace(ctx, s.options, s.request.Now()); err != nil {
		return fault.Refuse("the successor has taken over, but %w", err).WithHint("close the old pane yourself")
	}
	return nil
}

// mailPrompt sends the first prompt as mail to a client without hooks, and enters its process in the chain in place of a session.
func (s *startup) mailPrompt(clientName string, process proc.ID) error {
	return s.request.DB.Write(func(tx store.Q) error {
		// The promotion knew no session, and so recorded the document's id as one.
		if err := lineage.RemoveSuccessor(tx, s.ID); err != nil {
			return fmt.Errorf("remove the placeholder from the chain: %w", err)
		}
		prompt := &mail.Message{Scope: s.Scope, From: team.System, To: s.launch.Name, Type: mail.TypeNotice, Body: shortPrompt(s.Record)}
		if _, err := mail.Add(tx, prompt); err != nil {
			return fmt.Errorf("mail the first prompt: %w", err)
		}
		return lineage.AddSuccessor(tx, lineage.Successor{Session: processSession(process), Client: clientName, Document: s.ID})
	})
}

// cleanUpEarlyEnd closes the pane of a successor that has ended, and returns a refusal that quotes its screen.
func (s *startup) cleanUpEarlyEnd(ctx context.Context, pane terminal.Pane) error {
	screen := workspace.ExitOutput(ctx, pane, s.launch.Env)
	if term := terminals.Of(pane, s.launch.Env); term != nil {
		_ = term.Close(ctx, pane) // The refusal stands even if the pane stays.
	}
	if err := delivery.CancelSuccessor(s.request.DB, s.launch.Key); err != nil {
		return fmt.Errorf("forget the successor of %s: %w", s.launch.Name, err)
	}
	return fault.Refuse("%w, so the old session stays in charge. Its screen: %s", errEndedEarly, screen).
		WithHint("mend that, and run `%s`", s.Command(s.options))
}
