package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
)

// launchTimeout is how long a new pane may take to run its launcher.
const launchTimeout = time.Minute

// paneOpener describes new panes, and offers the person's environment to each through a pipe until the pane has taken it.
// A terminal server's own environment may be days old, or that of another team.
type paneOpener struct {
	svc   *delivery.Service
	pipes []*proc.EnvPipe
}

// shellSpec describes a pane that runs argv, if there is one, and then a shell that finds this home and scope.
func (o *paneOpener) shellSpec(scope, label, dir string, env proc.Env, argv ...string) (terminal.PaneSpec, error) {
	self, err := proc.Self()
	if err != nil {
		return terminal.PaneSpec{}, err
	}
	ourVars := o.svc.Home.Env()
	// If the directory's scope cannot be read, the variable is set, which does no harm.
	if scopeOfDir, _ := team.ScopeAt(o.svc.DB, dir); scopeOfDir.Name != scope {
		ourVars = append(ourVars, "HANDOFF_SCOPE="+scope)
	}
	pipe, err := proc.OfferEnv(o.svc.Home.Path("pane-"+mail.NewID()+".pipe"), withSelfOnPath(env, self).With(ourVars...))
	if err != nil {
		return terminal.PaneSpec{}, fault.Refuse("%w", err).WithHint("set HANDOFF_HOME to a folder on a local disk")
	}
	o.pipes = append(o.pipes, pipe)
	return terminal.PaneSpec{Label: label, Dir: dir, Env: ourVars, Argv: append([]string{self, PaneCommand, pipe.Path}, argv...)}, nil
}

// launchSpec saves a launch, and describes the pane that takes it up.
func (o *paneOpener) launchSpec(l Launch, undo *undoStack) (terminal.PaneSpec, error) {
	self, err := proc.Self()
	if err != nil {
		return terminal.PaneSpec{}, err
	}
	saved, err := l.save()
	if err != nil {
		return terminal.PaneSpec{}, err
	}
	undo.push(func() error {
		if err := os.Remove(saved); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	label := labelOf(l.Key).get(o.svc.DB, l.Name)
	return o.shellSpec(l.Scope, label, l.Session.Dir, l.shellEnv, self, "launch", saved)
}

// wait returns once every pane has taken its environment.
func (o *paneOpener) wait(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	for _, pipe := range o.pipes {
		if err := pipe.Wait(ctx); err != nil {
			return fault.Refuse("a new pane did not start: %w", err).
				WithHint("check that the terminal can open one, with `handoff bridge doctor`")
		}
	}
	return nil
}

func (o *paneOpener) close() {
	for _, pipe := range o.pipes {
		pipe.Close()
	}
}

// cannotOpen explains why a pane did not open, unless the error has a hint of its own.
func cannotOpen(label string, err error) error {
	if fault.Of(err).Hint != "" {
		return err
	}
	return fault.Refuse("cannot open the pane of %s: %w", label, err).
		WithHint("if there is no space, make the window larger or start fewer agents")
}
