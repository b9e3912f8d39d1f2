package workspace

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
	"handoff/internal/terminal/tmux"
)

const tiled = "tiled"

// session is a scope's own panes, which may not exist yet: a tmux session, or splits of the person's iTerm2 window.
type session struct {
	office *delivery.Service
	term   terminal.Terminal
	roster // as it was when the session was found
	name   string
	panes  []terminal.PaneInfo
	all    []terminal.PaneInfo // of its terminal
	// seat is the person's own pane, where there is no session to make. It serves as the control shell.
	seat terminal.Pane
	// apart is where the team runs if that is not the session that was asked for.
	apart *terminal.PaneInfo
	// configErr is why the tmux settings that setup wrote did not load. The session works without them.
	configErr error
}

// findSession looks where the scope's agents were last seen, then in the caller's terminal. With a name it is a tmux session.
func findSession(ctx context.Context, o *delivery.Service, scope team.Scope, name string) (s *session, err error) {
	if strings.ContainsAny(name, `.:#$\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return nil, fault.Refuse("invalid session name %q", name).WithHint("use letters, digits, _ and -")
	}
	s = &session{office: o, roster: roster{scope: scope}, name: cmp.Or(name, scope.Session, "handoff-"+scope.Name)}
	if scope.Name != "" {
		if s.agents, err = team.List(o.DB, scope.Name); err != nil {
			return nil, err
		}
	}
	choice := o.Settings(scope.Name).Terminal
	if choice != "auto" && choice != tmux.Name {
		return nil, fault.Refuse("the setting terminal is %q", choice).WithHint(`make it "auto" or "tmux"`)
	}
	env := untied(proc.Environ(ctx))
	var tried []terminal.Pane
	for _, a := range s.agents {
		where := terminal.Pane{Terminal: a.Pane.Terminal, Socket: a.Pane.Socket}
		if s.term = terminals.Of(where, env); s.term == nil || slices.Contains(tried, where) {
			continue
		}
		tried = append(tried, where)
		// A tmux socket may be anybody's by now, but an iTerm2 that does not answer may still hold the team.
		if s.all, err = s.term.Panes(ctx); s.take(name) || err != nil && where.Terminal != tmux.Name && a.Alive(time.Now()) {
			return s, err
		}
		s.noteApart()
	}
	s.term = tmux.Server{Env: env}
	if here := terminals.Here(os.Environ()); here.ID != "" && here.Terminal != tmux.Name && name == "" && choice != tmux.Name {
		s.term, s.seat = terminals.Of(here, env), here
	}
	s.all, err = s.term.Panes(ctx)
	s.take(name)
	return s, err
}

// noteApart looks among the listed panes for one of the scope's own in which an agent runs.
func (s *session) noteApart() {
	for _, a := range s.agents {
		at := slices.IndexFunc(s.all, func(p terminal.PaneInfo) bool { return is(a.Pane)(p) && team.Same(p.Scope, s.scope.Name) })
		if at >= 0 && a.Alive(time.Now()) {
			s.apart = &s.all[at]
		}
	}
}

// mayOpen refuses to split a running team, to take over a session that is not ours, and to add to one that is not there.
func (s *session) mayOpen(t StartOptions) error {
	switch {
	case len(s.panes) > 0 || s.seat.ID != "":
		return nil
	case s.apart != nil:
		return fault.Refuse("scope %s is running in %s, and a team has one session", s.scope.Name, cmp.Or(s.apart.Session, s.apart.Terminal)).Coded("E402").
			WithHint("leave --session out, or move the team with `handoff kill` and then `%s`", plain.Shell("handoff", "restore", "--session", s.name))
	case s.shared() && !s.revived():
		return fault.Refuse("the tmux session %s is not scope %s's own", s.name, s.scope.Name).Coded("E402").WithHint("choose another with --session NAME")
	case t.Adding:
		return s.missing()
	}
	return nil
}

// shared reports whether the tmux session holds panes that are not the scope's.
func (s *session) shared() bool {
	return slices.ContainsFunc(s.all, func(p terminal.PaneInfo) bool { return p.Session == s.name && !team.Same(p.Scope, s.scope.Name) })
}

// revived reports whether the session has the name that the team's had, and is no other team's. tmux-resurrect makes
// such a one after a reboot. Its panes are the person's, so the team gets a window of its own there.
func (s *session) revived() bool {
	return s.name == s.scope.Session && !slices.ContainsFunc(s.all, func(p terminal.PaneInfo) bool { return p.Session == s.name && p.Scope != "" })
}

func (s *session) missing() error {
	return fault.Refuse("scope %s has no session %s", s.scope.Name, s.name).Coded("E402").
		WithHint("open it with `handoff start`, or with `handoff restore` to go on with its conversations")
}

func (s *session) kind() string {
	if len(s.panes) > 0 {
		return s.panes[0].Terminal
	}
	return cmp.Or(s.seat.Terminal, tmux.Name)
}

// take keeps the panes of the scope's session. That is known by its mark, since the person may have renamed it.
func (s *session) take(name string) bool {
	for _, wanted := range []func(terminal.PaneInfo) bool{
		func(p terminal.PaneInfo) bool { return p.Session == s.name },
		func(terminal.PaneInfo) bool { return name == "" },
	} {
		if at := slices.IndexFunc(s.all, func(p terminal.PaneInfo) bool { return p.Scope != "" && team.Same(p.Scope, s.scope.Name) && wanted(p) }); at >= 0 {
			s.name = s.all[at].Session
			s.panes = slices.DeleteFunc(slices.Clone(s.all), func(p terminal.PaneInfo) bool { return p.Session != s.name || !team.Same(p.Scope, s.scope.Name) })
			return true
		}
	}
	return false
}

// server returns the session's tmux server, if it is in tmux.
func (s *session) server() (tmux.Server, bool) {
	server, ok := s.term.(tmux.Server)
	return server, ok
}

// home returns the pane that new ones are opened beside: the control shell, else the last.
func (s *session) home() terminal.Pane {
	if at := slices.IndexFunc(s.panes, labelled(team.Control)); at >= 0 {
		return s.panes[at].Pane
	} else if len(s.panes) > 0 {
		return s.panes[len(s.panes)-1].Pane
	}
	return s.seat
}

func labelled(label string) func(terminal.PaneInfo) bool {
	return func(p terminal.PaneInfo) bool { return team.Same(p.Label, label) }
}

// existing returns the desk's session, or the one of that name, and refuses if it is not there.
func existing(ctx context.Context, d *delivery.Request, name string) (*session, error) {
	scopes, err := team.Scopes(d.DB)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(scopes, func(s team.Scope) bool { return name != "" && s.Session == name })
	if at < 0 {
		if err := d.RequireScope(); err != nil {
			return nil, err
		}
		at = slices.IndexFunc(scopes, func(s team.Scope) bool { return s.Name == d.Scope })
	}
	scope := team.Scope{Name: d.Scope}
	if at >= 0 {
		scope = scopes[at]
	}
	s, err := findSession(ctx, d.Service, scope, name)
	if err == nil && s.panes == nil {
		err = s.missing()
	}
	return s, err
}

// Attach shows the scope's session on this terminal, and with it the notes that tmux would otherwise cover.
// Outside tmux it returns only on failure.
func Attach(ctx context.Context, d *delivery.Request, name string, notes ...string) error {
	s, err := existing(ctx, d, name)
	if err != nil {
		return err
	}
	if server, inTmux := s.server(); inTmux {
		if s.shared() {
			if err := server.Focus(ctx, s.home()); err != nil {
				return err
			}
		}
		return server.Attach(ctx, s.name, cut(strings.Join(notes, " ")))
	}
	return s.term.Focus(ctx, s.panes[0].Pane)
}
