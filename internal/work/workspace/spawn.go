package workspace

import (
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/config"
	"handoff/internal/terminal"
)

// RunOptions say which agent Run starts.
type RunOptions struct {
	Member Member
	Force  bool              // take the name even from a live agent
	Note   func(text string) // is told what the person should know before the client takes the screen
}

// Run replaces this process with one agent's client. It returns only on failure.
func Run(ctx context.Context, r *delivery.Request, opts RunOptions) error {
	l, err := prepareInScope(r, opts.Member, opts.Force)
	if err != nil {
		return err
	}
	if opts.Note != nil {
		for _, note := range l.Notes {
			opts.Note(note)
		}
	}
	return l.Exec(ctx, r.Service, r.Env)
}

// Spawn starts one agent beside the caller's pane, else in the scope's session. It returns the new pane, and notes for the person.
func Spawn(ctx context.Context, r *delivery.Request, m Member, session string, below bool) (terminal.Pane, []string, error) {
	l, err := prepareInScope(r, m, false)
	if err != nil {
		return terminal.Pane{}, nil, err
	}
	beside, err := paneToSpawnBeside(ctx, r, session)
	if err != nil {
		return terminal.Pane{}, nil, err
	}
	pane, err := Open(ctx, r, l, OpenOptions{Pane: beside, Below: below})
	if err != nil {
		return pane, l.Notes, err
	}
	if err := l.watchStartup(ctx, r.Service, false); err != nil {
		return pane, l.Notes, err
	}
	a, err := team.Get(r.DB, l.Scope, l.Name)
	if err != nil || a == nil {
		return pane, l.Notes, err
	}
	if a.ExitedAtLaunch() {
		return pane, l.Notes, fault.Refuse("%s: %s", a.Name, a.Exit).WithHint("mend that, and run the command again")
	}
	return pane, append(l.Notes, l.stallNotes(r.Stall(a, r.Scope))...), nil
}

// paneToSpawnBeside returns the caller's pane, unless another session is named. With no pane, Open chooses one.
func paneToSpawnBeside(ctx context.Context, r *delivery.Request, sessionName string) (terminal.Pane, error) {
	own, err := OwnPane(ctx, r)
	inPane := err == nil
	if sessionName == "" {
		return own.Pane, nil
	}
	if inPane && own.Session == sessionName {
		return own.Pane, nil
	}
	s, err := existingSession(ctx, r, sessionName)
	if err != nil {
		return terminal.Pane{}, err
	}
	return s.anchor(), nil
}

// prepareInScope prepares one member in the request's scope. Without force it refuses a live agent's name.
func prepareInScope(r *delivery.Request, m Member, force bool) (Launch, error) {
	scope, err := EnsureScope(r, m.Dir)
	if err != nil {
		return Launch{}, err
	}
	settings, err := config.Load(r.Home, scope.Root)
	if err != nil {
		return Launch{}, err
	}
	m.Name, err = checkNameFree(r.DB, team.Key{Scope: scope.Name, Name: m.Name}, force, r.Now())
	if err != nil {
		return Launch{}, err
	}
	m.Env = EnvFor(r, nil)
	l, err := Prepare(r.Service, settings, scope.Name, m)
	if err != nil {
		return Launch{}, err
	}
	l.Force = force
	l.previous, err = team.Get(r.DB, scope.Name, m.Name)
	return l, err
}
