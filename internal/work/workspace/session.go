package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
	"handoff/internal/terminal/tmux"
)

// session is a scope's own panes, which may not exist yet: a tmux session, or splits of the person's iTerm2 window.
type session struct {
	roster // as it was when the session was found

	request *delivery.Request
	term    terminal.Terminal
	name    string
	panes   []terminal.PaneInfo // the scope's own
	all     []terminal.PaneInfo // every pane of the terminal
	// callerPane is set in a terminal that has no sessions. It serves as the control shell.
	callerPane terminal.Pane
	// elsewhere is a pane of the team's, if the team runs in another session than the one that was asked for.
	elsewhere *terminal.PaneInfo
	// configErr is why the tmux settings that setup wrote did not load. The session works without them.
	configErr error
}

// findSession looks where the scope's agents were last seen, and then in the caller's terminal. A name means a tmux session.
func findSession(ctx context.Context, r *delivery.Request, scope team.Scope, name string) (*session, error) {
	if err := checkSessionName(name); err != nil {
		return nil, err
	}
	s := &session{request: r, roster: roster{scope: scope}, name: cmp.Or(name, sessionNameOf(scope))}
	if scope.Name != "" {
		agents, err := team.List(r.DB, scope.Name)
		if err != nil {
			return nil, err
		}
		s.agents = agents
	}
	setting := r.Settings(scope.Name).Terminal
	if setting != "auto" && setting != tmux.Name {
		return nil, fault.Refuse("the setting terminal is %q", setting).WithHint(`make it "auto" or "tmux"`)
	}
	env, anyName := withoutAgentVars(r.Env), name == ""
	found, err := s.searchAgentsTerminals(ctx, env, anyName)
	if err != nil {
		return nil, err
	}
	if found {
		return s, nil
	}

	s.term = tmux.Server{Env: env}
	here := terminals.Here(env)
	inOtherTerminal := here.ID != "" && here.Terminal != tmux.Name
	if inOtherTerminal && anyName && setting != tmux.Name {
		s.term, s.callerPane = terminals.Of(here, env), here
	}
	if s.all, err = s.term.Panes(ctx); err != nil {
		return nil, err
	}
	s.selectPanes(anyName)
	return s, nil
}

func sessionNameOf(scope team.Scope) string { return cmp.Or(scope.Session, "handoff-"+scope.Name) }

// checkSessionName refuses the characters that tmux would change or expand.
func checkSessionName(name string) error {
	if strings.ContainsAny(name, `.:#$\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return fault.Refuse("invalid session name %q", name).WithHint("use letters, digits, _ and -")
	}
	return nil
}

// searchAgentsTerminals reports whether the session is in one of the terminals that the scope's agents were last seen in.
func (s *session) searchAgentsTerminals(ctx context.Context, env proc.Env, anyName bool) (bool, error) {
	var tried []terminal.Pane
	for _, a := range s.agents {
		where := terminal.Pane{Terminal: a.Pane.Terminal, Socket: a.Pane.Socket}
		term := terminals.Of(where, env)
		if term == nil || slices.Contains(tried, where) {
			continue
		}
		tried = append(tried, where)
		all, err := term.Panes(ctx)
		if err != nil {
			// A tmux socket may be anybody's by now, but an iTerm2 that does not answer may still hold the team.
			if where.Terminal != tmux.Name && a.Alive(s.request.Now()) {
				return false, err
			}
			continue
		}
		s.term, s.all = term, all
		if s.selectPanes(anyName) {
			return true, nil
		}
		s.noteRunningElsewhere()
	}
	return false, nil
}

// selectPanes picks the panes of the scope's session out of all, and reports whether there are any.
// With anyName, any session that is marked with the scope will do, since the person may have renamed it.
func (s *session) selectPanes(anyName bool) bool {
	marked := slices.DeleteFunc(slices.Clone(s.all), func(p terminal.PaneInfo) bool { return p.Scope == "" || !s.owns(p) })
	if len(marked) == 0 {
		return false
	}
	if !slices.ContainsFunc(marked, s.holds) {
		if !anyName {
			return false
		}
		s.name = marked[0].Session
	}
	s.panes = slices.DeleteFunc(marked, func(p terminal.PaneInfo) bool { return !s.holds(p) })
	return true
}

// holds reports whether a pane is in the session of this name.
func (s *session) holds(p terminal.PaneInfo) bool { return p.Session == s.name }

// owns reports whether a pane is marked with this scope.
func (s *session) owns(p terminal.PaneInfo) bool { return team.Same(p.Scope, s.scope.Name) }

// noteRunningElsewhere looks among all the panes for one of the scope's own in which an agent runs.
func (s *session) noteRunningElsewhere() {
	for _, a := range s.agents {
		at := slices.IndexFunc(s.all, func(p terminal.PaneInfo) bool { return samePane(a.Pane, p.Pane) && s.owns(p) })
		if at >= 0 && a.Alive(s.request.Now()) {
			s.elsewhere = &s.all[at]
		}
	}
}

// checkCanOpen refuses to divide a running team, to take over a session that is not ours, and to add to one that is not there.
func (s *session) checkCanOpen(adding bool) error {
	switch {
	case len(s.panes) > 0 || s.callerPane.ID != "":
		return nil
	case s.elsewhere != nil:
		where := cmp.Or(s.elsewhere.Session, s.elsewhere.Terminal)
		restore := plain.Shell("handoff", "restore", "--session", s.name)
		return fault.Refuse("team %s is running in %s, and can have only one session", s.scope.Name, where).Coded("E402").
			WithHint("leave --session out, or move the team with `handoff kill` and then `%s`", restore)
	case s.isShared() && !s.isRevived():
		return fault.Refuse("the tmux session %s is not team %s's own", s.name, s.scope.Name).Coded("E402").
			WithHint("choose another with --session NAME")
	case adding:
		return s.refuseMissing()
	}
	return nil
}

// isShared reports whether the tmux session holds panes that are not the scope's.
func (s *session) isShared() bool {
	return slices.ContainsFunc(s.all, func(p terminal.PaneInfo) bool { return s.holds(p) && !s.owns(p) })
}

// isRevived reports whether the session has the name that the team's had, and is no other team's. tmux-resurrect makes
// such a one after a reboot. Its panes are the person's, so the team gets a window of its own there.
func (s *session) isRevived() bool {
	isATeams := slices.ContainsFunc(s.all, func(p terminal.PaneInfo) bool { return s.holds(p) && p.Scope != "" })
	return s.name == s.scope.Session && !isATeams
}

func (s *session) refuseMissing() error {
	refusal := fault.Refuse("team %s has no session %s", s.scope.Name, s.name).Coded("E402")
	if run, err := task.LastRun(s.request.DB, s.scope.Name); err == nil && run.IsOpen() {
		return refusal.WithHint("go on with its tasks by `handoff do`, or with all its agents by `handoff restore`")
	}
	return refusal.WithHint("open it with `handoff start`, or with `handoff restore` to go on with its conversations")
}

func (s *session) terminalName() string {
	if len(s.panes) > 0 {
		return s.panes[0].Terminal
	}
	return cmp.Or(s.callerPane.Terminal, tmux.Name)
}

// tmuxServer returns the session's server, if it is in tmux.
func (s *session) tmuxServer() (tmux.Server, bool) {
	server, ok := s.term.(tmux.Server)
	return server, ok
}

// labelled returns the first of the scope's panes that has this label.
func (s *session) labelled(label string) (terminal.Pane, bool) {
	for _, p := range s.panes {
		if team.Same(p.Label, label) {
			return p.Pane, true
		}
	}
	return terminal.Pane{}, false
}

// anchor returns the pane that new ones are opened beside: the control shell, else the last pane, else the caller's.
func (s *session) anchor() terminal.Pane {
	if control, ok := s.labelled(team.Control); ok {
		return control
	}
	if len(s.panes) > 0 {
		return s.panes[len(s.panes)-1].Pane
	}
	return s.callerPane
}

// existingSession returns the session of that name, or without a name that of the request's scope. It refuses if that is not there.
func existingSession(ctx context.Context, r *delivery.Request, name string) (*session, error) {
	scope, err := scopeOfSession(r, name)
	if err != nil {
		return nil, err
	}
	s, err := findSession(ctx, r, scope, name)
	if err != nil {
		return nil, err
	}
	if len(s.panes) == 0 {
		return nil, s.refuseMissing()
	}
	return s, nil
}

// scopeOfSession returns the scope whose session has this name, else the request's.
func scopeOfSession(r *delivery.Request, name string) (team.Scope, error) {
	scopes, err := team.Scopes(r.DB)
	if err != nil {
		return team.Scope{}, err
	}
	for _, scope := range scopes {
		if name != "" && scope.Session == name {
			return scope, nil
		}
	}
	if err := r.RequireScope(); err != nil {
		return team.Scope{}, err
	}
	for _, scope := range scopes {
		if scope.Name == r.Scope {
			return scope, nil
		}
	}
	return team.Scope{Name: r.Scope}, nil
}
