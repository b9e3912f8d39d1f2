package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"handoff/internal/delivery"
	"handoff/internal/fault"
	"handoff/internal/proc"
	"handoff/internal/team"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
	"handoff/internal/terminal/tmux"
	"handoff/internal/wake"
)

const tiled = "tiled"

// roster is a scope and its agents.
type roster struct {
	scope  team.Scope
	agents []*team.Agent
}

// agent returns the one of that name, or nil.
func (r roster) agent(name string) *team.Agent {
	if at := slices.IndexFunc(r.agents, func(a *team.Agent) bool { return team.Same(a.Name, name) }); at >= 0 {
		return r.agents[at]
	}
	return nil
}

func (r roster) unknown(name string) error {
	var names []string
	for _, a := range r.agents {
		names = append(names, a.Name)
	}
	return fault.Refuse("scope %s has no agent %q; it has: %s", r.scope.Name, name, cmp.Or(strings.Join(names, ", "), "none")).Coded("E403").
		Try("see them with `handoff status`")
}

// session is a scope's own panes, which may not exist yet: a tmux session, or splits of the person's iTerm2 window.
type session struct {
	office *delivery.Office
	term   terminal.Terminal
	roster // as it was when the session was found
	name   string
	panes  []terminal.Listed
	all    []terminal.Listed // of its terminal
	// seat is the person's own pane, where there is no session to make. It serves as the control shell.
	seat terminal.Pane
}

// findSession looks where the scope's agents were last seen, then in the caller's terminal. With a name it is a tmux session.
func findSession(ctx context.Context, o *delivery.Office, scope team.Scope, name string) (s *session, err error) {
	if strings.ContainsAny(name, `.:#$\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return nil, fault.Refuse("invalid session name %q", name).Try("use letters, digits, _ and -")
	}
	s = &session{office: o, roster: roster{scope: scope}, name: cmp.Or(name, scope.Session, "handoff-"+scope.Name)}
	if scope.Name != "" {
		if s.agents, err = team.List(o.DB, scope.Name); err != nil {
			return nil, err
		}
	}
	choice := o.Settings(scope.Name).Terminal
	if choice != "auto" && choice != tmux.Name {
		return nil, fault.Refuse("the setting terminal is %q", choice).Try(`make it "auto" or "tmux"`)
	}
	var tried []terminal.Pane
	for _, a := range s.agents {
		where := terminal.Pane{Terminal: a.Pane.Terminal, Socket: a.Pane.Socket}
		if s.term = terminals.Of(where, fresh()); s.term == nil || slices.Contains(tried, where) {
			continue
		}
		tried = append(tried, where)
		// A tmux socket may be anybody's by now, but an iTerm2 that does not answer may still hold the team.
		if s.all, err = s.term.Panes(ctx); s.take(name) || err != nil && where.Terminal != tmux.Name && a.Alive() {
			return s, err
		}
	}
	s.term = tmux.Server{Env: fresh()}
	if here := terminals.Here(os.Environ()); here.ID != "" && here.Terminal != tmux.Name && name == "" && choice != tmux.Name {
		s.term, s.seat = terminals.Of(here, fresh()), here
	}
	s.all, err = s.term.Panes(ctx)
	s.take(name)
	return s, err
}

// mayOpen refuses to take over a session that is not ours, and to add to one that is not there.
func (s *session) mayOpen(t Team) error {
	switch {
	case len(s.panes) > 0 || s.seat.ID != "":
		return nil
	case slices.ContainsFunc(s.all, func(p terminal.Listed) bool { return p.Session == s.name }):
		return fault.Refuse("the tmux session %s is not scope %s's own", s.name, s.scope.Name).Coded("E402").Try("choose another with --session NAME")
	case t.Adding:
		return s.missing()
	}
	return nil
}

func (s *session) missing() error {
	return fault.Refuse("scope %s has no session %s", s.scope.Name, s.name).Coded("E402").
		Try("open it with `handoff start`, or with `handoff restore` to go on with its conversations")
}

func (s *session) kind() string {
	if len(s.panes) > 0 {
		return s.panes[0].Terminal
	}
	return cmp.Or(s.seat.Terminal, tmux.Name)
}

// take keeps the panes of the scope's session. That is known by its mark, since the person may have renamed it.
func (s *session) take(name string) bool {
	for _, wanted := range []func(terminal.Listed) bool{
		func(p terminal.Listed) bool { return p.Session == s.name },
		func(terminal.Listed) bool { return name == "" },
	} {
		if at := slices.IndexFunc(s.all, func(p terminal.Listed) bool { return p.Scope != "" && team.Same(p.Scope, s.scope.Name) && wanted(p) }); at >= 0 {
			s.name = s.all[at].Session
			s.panes = slices.DeleteFunc(slices.Clone(s.all), func(p terminal.Listed) bool { return p.Session != s.name || !team.Same(p.Scope, s.scope.Name) })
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

func labelled(label string) func(terminal.Listed) bool {
	return func(p terminal.Listed) bool { return team.Same(p.Label, label) }
}

// open gives each launch a pane, and returns them by name. A new control shell begins with the remarks, since tmux covers what start printed.
func (s *session) open(ctx context.Context, t Team, launches []Launch, remarks []string, u *undo) (map[string]terminal.Pane, error) {
	opened, made := map[string]terminal.Pane{}, len(s.panes) == 0
	for _, l := range launches {
		spawn, err := l.spawn(s.office, u)
		if err != nil {
			return opened, err
		}
		if opened[l.Name], err = s.place(ctx, t, spawn, u); err != nil {
			return opened, cannotOpen(l.Name, err)
		}
	}
	server, inTmux := s.server()
	if !inTmux || slices.ContainsFunc(s.panes, labelled(team.Control)) {
		return opened, nil
	}
	var greeting []string
	if len(remarks) > 0 {
		greeting = []string{"printf", `%s\n`, cut(strings.Join(remarks, "\n"))}
	}
	control, err := s.place(ctx, t, shellSpawn(s.office, s.scope.Name, team.Control, t.Dir, greeting...), u)
	if err != nil {
		return opened, cannotOpen(team.Control, err)
	}
	if made {
		err = server.Select(ctx, control)
	}
	return opened, err
}

// cut keeps remarks within what one tmux command may hold.
func cut(text string) string { return strings.ToValidUTF8(text[:min(len(text), 4000)], "") }

// place runs a program in the pane that the name had, if that is free, and else in a new one.
func (s *session) place(ctx context.Context, t Team, spawn terminal.Spawn, u *undo) (pane terminal.Pane, err error) {
	spawn.Scope, spawn.Layout = s.scope.Name, layoutOf(s.scope.Name).or(s.office.DB, tiled)
	server, inTmux := s.server()
	if at := slices.IndexFunc(s.panes, labelled(spawn.Label)); at >= 0 {
		old := s.panes[at].Pane
		if view, err := s.term.Look(ctx, old); inTmux && err == nil && free(view) {
			u.add(func() error {
				_, err := server.Replace(context.WithoutCancel(ctx), old, shellSpawn(s.office, s.scope.Name, spawn.Label, spawn.Dir))
				return err
			})
			return server.Replace(ctx, old, spawn)
		}
		if err := s.term.Label(ctx, old, ""); err != nil {
			return pane, err
		}
	}
	if inTmux && len(s.panes) == 0 {
		window := windowOf(s.scope.Name).or(s.office.DB, "")
		if t.Project != nil {
			window = strconv.Itoa(t.Project.Window)
		}
		pane, err = server.NewSession(ctx, tmux.Session{Name: s.name, Window: window, Width: cmp.Or(t.Width, 200), Height: cmp.Or(t.Height, 50)}, spawn)
	} else {
		spawn.Below = !inTmux && len(s.panes) > 0 // the agents make a column beside the person's pane
		pane, err = s.term.Split(ctx, s.home(), spawn)
	}
	u.closes(ctx, s.term, pane)
	s.panes = append(s.panes, terminal.Listed{Pane: pane, Label: spawn.Label})
	return pane, err
}

// free reports whether a pane holds only a shell at an empty prompt, with no job and nobody typing.
func free(view terminal.View) bool {
	shell, _ := proc.Get(view.PID)
	prompt := []rune(strings.TrimSpace(view.Row(view.CursorY).String()))
	return !view.Attended && !view.InMode && shell.TakesCommands() && proc.Childless(shell.PID) &&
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
		err = s.missing()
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
	if server, inTmux := s.server(); inTmux {
		return server.Attach(ctx, s.name, cut(strings.Join(notes, " ")))
	}
	return s.term.Focus(ctx, s.panes[0].Pane)
}

// Kill ends the scope's panes if agreed says so, and returns what it has ended. The agents keep their names and mail.
func Kill(ctx context.Context, d *delivery.Desk, name string, agreed func(what string) error) (what string, err error) {
	s, err := existing(ctx, d, name)
	if err != nil {
		return "", err
	}
	server, inTmux := s.server()
	if what = fmt.Sprintf("the %d panes of scope %s", len(s.panes), s.scope.Name); inTmux {
		what = fmt.Sprintf("the session %s and its %d panes", s.name, len(s.panes))
	}
	if err := agreed(what); err != nil {
		return "", err
	}
	if inTmux {
		err = server.KillSession(ctx, s.name)
	} else {
		for _, p := range s.panes {
			err = errors.Join(err, s.term.Close(ctx, p.Pane))
		}
	}
	for _, a := range s.agents {
		if err == nil && slices.ContainsFunc(s.panes, is(a.Pane)) {
			outwait(ctx, a.Process)
		}
	}
	return what, err
}

// endTime is how long a client is given to end by itself once its pane has closed.
const endTime = 10 * time.Second

// outwait waits for a process to end, and reports whether it has.
func outwait(ctx context.Context, p proc.ID) bool {
	ctx, cancel := context.WithTimeout(ctx, endTime)
	defer cancel()
	for p.Alive() {
		if wake.Pause(ctx, 20*time.Millisecond) != nil {
			return false
		}
	}
	return true
}
