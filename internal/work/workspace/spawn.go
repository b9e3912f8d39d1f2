package workspace

import (
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/config"
	"handoff/internal/terminal"
)

// Spawn starts one agent beside the caller's pane, else in the scope's session.
func Spawn(ctx context.Context, d *delivery.Request, m Member, session string, below bool) (terminal.Pane, []string, error) {
	l, err := PrepareInScope(d, m, false)
	if err != nil {
		return terminal.Pane{}, nil, err
	}
	at := OpenOptions{Below: below}
	if own, err := OwnPane(ctx, d); err == nil && (session == "" || own.Session == session) {
		at.Pane = own.Pane
	} else if session != "" {
		s, err := existing(ctx, d, session)
		if err != nil {
			return terminal.Pane{}, nil, err
		}
		at.Pane = s.home()
	}
	pane, err := Open(ctx, d.Service, l, at)
	if err != nil {
		return pane, l.Notes, err
	}
	if err := l.watch(ctx, d.Service, false); err != nil {
		return pane, l.Notes, err
	}
	a, err := team.Get(d.DB, l.Scope, l.Name)
	if err != nil || a == nil {
		return pane, l.Notes, err
	}
	if a.ExitedAtLaunch() {
		return pane, l.Notes, fault.Refuse("%s: %s", a.Name, a.Exit).WithHint("mend that, and run the command again")
	}
	return pane, append(l.Notes, l.untold(d.Stall(a, d.Scope))...), nil
}

// PrepareInScope prepares one member in the desk's scope. Without force it refuses a live agent's name.
func PrepareInScope(d *delivery.Request, m Member, force bool) (Launch, error) {
	scope, err := EnsureScope(d, m.Dir)
	if err != nil {
		return Launch{}, err
	}
	settings, err := config.Load(scope.Root)
	if err != nil {
		return Launch{}, err
	}
	if m.Name, err = CheckNameFree(d.DB, scope.Name, m.Name, force); err != nil {
		return Launch{}, err
	}
	m.Env = EnvFor(d, nil)
	l, err := Prepare(d.Service, settings, scope.Name, m)
	if err != nil {
		return Launch{}, err
	}
	l.Force = force
	l.before, err = team.Get(d.DB, scope.Name, m.Name)
	return l, err
}
