package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"handoff/internal/client/clients"
	"handoff/internal/delivery"
	"handoff/internal/fault"
	"handoff/internal/proc"
	"handoff/internal/spool"
	"handoff/internal/team"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
)

// session is a scope's own tmux session, which may not exist yet.
type session struct {
	office *delivery.Office
	server tmux.Server
	scope  team.Scope
	name   string
	panes  []tmux.Listed
}

// findSession looks on the servers that the scope's agents were last seen on, then on the caller's own.
func findSession(ctx context.Context, o *delivery.Office, scope team.Scope, name string) (*session, error) {
	s := &session{office: o, scope: scope, name: cmp.Or(name, scope.Session, "handoff-"+scope.Name)}
	if team.Legal(s.name) != s.name && name != "" {
		return nil, fault.Refuse("invalid session name %q", name).Try("use letters, digits, _ and -")
	}
	agents, err := team.List(o.DB, scope.Name)
	if err != nil {
		return nil, err
	}
	var sockets []string
	for _, a := range agents {
		if a.Pane.Terminal == tmux.Name && !slices.Contains(sockets, a.Pane.Socket) {
			sockets = append(sockets, a.Pane.Socket)
		}
	}
	for _, socket := range append(sockets, "") {
		s.server = tmux.Server{Socket: socket, Env: fresh()}
		all, err := s.server.Panes(ctx)
		if err != nil && socket == "" {
			return nil, err
		}
		for _, p := range all {
			// It is known by its mark, since the person may have renamed it.
			if team.Same(p.Scope, scope.Name) && (p.Session == s.name || name == "" && s.panes == nil) {
				s.name, s.panes = p.Session, append(s.panes, p)
			}
		}
		if s.panes != nil {
			break
		}
		if socket == "" && slices.ContainsFunc(all, func(p tmux.Listed) bool { return p.Session == s.name }) {
			return nil, fault.Refuse("the tmux session %s is not scope %s's own", s.name, scope.Name).Coded("E402").Try("choose another with --session NAME")
		}
	}
	return s, nil
}

// paneScript runs a client and then the user's shell. Job control gives the client the terminal, and gives it
// back after Ctrl-Z, since nobody else could.
func paneScript() string {
	return "unset " + strings.Join(append(clients.Nested(), spool.Var), " ") + `
trap : INT QUIT; set -m; "$@"
while jobs %1 >/dev/null 2>&1; do fg %1 >/dev/null; done
exec "${SHELL:-/bin/sh}" -l`
}

func spawn(label, dir string, argv ...string) tmux.Spawn {
	return tmux.Spawn{Label: label, Dir: dir, Argv: append([]string{"/bin/sh", "-c", paneScript(), "sh"}, argv...)}
}

// open gives each launch a pane, and returns them by name.
func (s *session) open(ctx context.Context, t Team, launches []Launch, undo *[]func() error) (map[string]terminal.Pane, error) {
	self, err := proc.Self()
	if err != nil {
		return nil, err
	}
	var spawns []tmux.Spawn
	for _, l := range launches {
		ticket, err := l.Ticket()
		if err != nil {
			return nil, err
		}
		*undo = append(*undo, func() error {
			if err := os.Remove(ticket); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil
		})
		spawns = append(spawns, spawn(l.Name, l.Session.Dir, self, "launch", ticket))
	}
	if !slices.ContainsFunc(s.panes, func(p tmux.Listed) bool { return p.Label == team.Control }) {
		spawns = append(spawns, spawn(team.Control, t.Dir))
	}
	opened := map[string]terminal.Pane{}
	for _, sp := range spawns {
		if opened[sp.Label], err = s.place(ctx, t, sp, undo); err != nil {
			return opened, fault.Refuse("cannot open the pane of %s: %w", sp.Label, err).Try("if there is no space, make the window larger or start fewer agents")
		}
	}
	return opened, nil
}

// place runs a program in the pane that has its label, if that is free, and else in a new one.
func (s *session) place(ctx context.Context, t Team, sp tmux.Spawn, undo *[]func() error) (pane terminal.Pane, err error) {
	if at := slices.IndexFunc(s.panes, func(p tmux.Listed) bool { return team.Same(p.Label, sp.Label) }); at >= 0 {
		old := s.panes[at].Pane
		if s.free(ctx, old) {
			return old, s.server.Respawn(ctx, old, sp)
		}
		if err := s.server.Label(ctx, old, ""); err != nil {
			return pane, err
		}
	}
	if len(s.panes) > 0 {
		pane, err = s.server.Split(ctx, s.panes[len(s.panes)-1].Pane, sp)
	} else {
		env := s.office.Home.Env()
		if own, _ := team.ScopeAt(s.office.DB, t.Dir); own.Name != s.scope.Name {
			env = append(env, "HANDOFF_SCOPE="+s.scope.Name)
		}
		pane, err = s.server.NewSession(ctx, tmux.Session{Name: s.name, Scope: s.scope.Name, Env: env, Width: cmp.Or(t.Width, 200), Height: cmp.Or(t.Height, 50)}, sp)
	}
	if pane.ID != "" {
		s.panes = append(s.panes, tmux.Listed{Pane: pane, Label: sp.Label})
		*undo = append(*undo, func() error { return s.server.Close(context.WithoutCancel(ctx), pane) })
	}
	return pane, err
}

// free reports whether a pane holds only a shell at an empty prompt, with no job and nobody typing.
func (s *session) free(ctx context.Context, pane terminal.Pane) bool {
	view, err := s.server.Look(ctx, pane)
	shell, _ := proc.Get(view.PID)
	prompt := []rune(strings.TrimSpace(view.Row(view.CursorY).String()))
	return err == nil && !view.Attended && !view.InMode && shell.TakesCommands() && proc.Childless(shell.PID) &&
		len(prompt) > 0 && strings.ContainsRune("$#%>❯", prompt[len(prompt)-1]) && view.CursorX > len(prompt)
}

// existing returns the desk's session, or the one of that name, and refuses if it is not there.
func existing(ctx context.Context, d *delivery.Desk, name string) (*session, error) {
	scopes, err := team.Scopes(d.DB)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(scopes, func(s team.Scope) bool { return name != "" && s.Session == name })
	if at < 0 {
		if err := d.NeedScope(); err != nil {
			return nil, err
		}
		at = slices.IndexFunc(scopes, func(s team.Scope) bool { return s.Name == d.Scope })
	}
	scope := team.Scope{Name: d.Scope}
	if at >= 0 {
		scope = scopes[at]
	}
	s, err := findSession(ctx, d.Office, scope, name)
	if err == nil && s.panes == nil {
		err = fault.Refuse("scope %s has no tmux session %s", scope.Name, s.name).Coded("E402").Try("start it with `handoff start`")
	}
	return s, err
}

// Attach shows the scope's session on this terminal, and with it the notes that tmux would otherwise cover.
// Outside tmux it returns only on failure.
func Attach(ctx context.Context, d *delivery.Desk, name string, notes ...string) error {
	s, err := existing(ctx, d, name)
	if err != nil {
		return err
	}
	return s.server.Attach(ctx, s.name, strings.Join(notes, "; "))
}

// Kill ends the scope's session if agreed says so, and returns its name. The agents keep their names and mail.
func Kill(ctx context.Context, d *delivery.Desk, name string, agreed func(session string, panes int) error) (string, error) {
	s, err := existing(ctx, d, name)
	if err != nil {
		return "", err
	}
	if err := agreed(s.name, len(s.panes)); err != nil {
		return "", err
	}
	return s.name, s.server.KillSession(ctx, s.name)
}
