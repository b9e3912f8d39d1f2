package workspace

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
)

// Pane is a pane and the agent, if any, that runs or last ran in it.
type Pane struct {
	terminal.PaneInfo
	Agent *team.Agent

	term    terminal.Terminal
	request *delivery.Request
}

func (p Pane) String() string {
	if p.Label == "" {
		return p.ID
	}
	return p.ID + " (" + p.Label + ")"
}

// Process names what runs in the pane. For an agent that is its client, whatever the program behind it is called.
func (p Pane) Process() string {
	if p.Agent != nil && p.Agent.Process.Alive() {
		return p.Agent.Client
	}
	return p.Command
}

// Target is a pane as a caller names it.
type Target struct {
	Session string // if set, only this tmux session is searched
	Name    string // a pane's id or address, an agent, a label, a title or a program
}

// PaneList is the panes that a caller can name.
type PaneList struct {
	// All is every pane of the terminal that holds the scope's session, else of the caller's terminal.
	All []Pane
	// Near is the panes of the named session, else of the scope's, else all that are not another scope's.
	Near []Pane

	sessionFound bool // the named session is there
}

// ListPanes lists the panes. It refuses if no terminal is running.
func ListPanes(ctx context.Context, r *delivery.Request, sessionName string) (PaneList, error) {
	scope, err := team.GetScope(r.DB, r.Scope)
	if err != nil {
		return PaneList{}, err
	}
	s, err := findSession(ctx, r, scope, sessionName)
	if err != nil {
		return PaneList{}, err
	}
	if len(s.all) == 0 {
		return PaneList{}, fault.Refuse("no tmux server is running").Coded("E401").
			WithHint("open a session with `handoff start`, or with `handoff restore` to go on with its conversations")
	}
	everyone, err := team.List(r.DB, "")
	if err != nil {
		return PaneList{}, err
	}
	inNamedSession := func(p terminal.PaneInfo) bool { return sessionName != "" && p.Session == sessionName }
	list := PaneList{sessionFound: slices.ContainsFunc(s.all, inNamedSession)}
	for _, info := range s.all {
		p := Pane{PaneInfo: info, Agent: AgentIn(info, everyone), term: s.term, request: r}
		list.All = append(list.All, p)
		near := inNamedSession(info)
		if !list.sessionFound {
			near = p.isNear(r.Scope, s.panes)
		}
		if near {
			list.Near = append(list.Near, p)
		}
	}
	return list, nil
}

// isNear reports whether a caller in this scope may name the pane by a short name. scopePanes are those of the scope's session.
func (p Pane) isNear(scope string, scopePanes []terminal.PaneInfo) bool {
	agentIsOurs := p.Agent != nil && team.Same(p.Agent.Scope, scope)
	switch {
	case len(scopePanes) > 0:
		return agentIsOurs || containsPane(scopePanes, p.Pane)
	case scope == "":
		return true
	case p.Scope != "":
		return false
	}
	return p.Agent == nil || agentIsOurs
}

// Find returns the pane with this id or address, else of this agent, else with this label, title or program.
// It never picks one of several.
func (l PaneList) Find(target string) (Pane, error) {
	anywhere := l.All
	if l.sessionFound {
		anywhere = l.Near
	}
	rules := []struct {
		among   []Pane
		matches func(Pane) bool
	}{
		{anywhere, func(p Pane) bool { return p.ID == target || p.Address == target }},
		{anywhere, func(p Pane) bool { return p.Agent != nil && team.Same(p.Agent.Address(""), target) }},
		{anywhere, func(p Pane) bool { return team.Same(p.Session+":"+p.Label, target) }},
		{l.Near, func(p Pane) bool { return p.Agent != nil && team.Same(p.Agent.Name, target) }},
		{l.Near, func(p Pane) bool { return team.Same(p.Label, target) }},
		{l.Near, func(p Pane) bool { return p.Title == target }},
		{l.Near, func(p Pane) bool { return p.Process() == target }},
	}
	for _, rule := range rules {
		found := slices.DeleteFunc(slices.Clone(rule.among), func(p Pane) bool { return target == "" || !rule.matches(p) })
		// A window that is linked into two sessions is listed twice.
		found = slices.CompactFunc(found, func(a, b Pane) bool { return a.ID == b.ID })
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
			return Pane{}, fault.Refuse("%q may be any of: %s", target, joinPanes(found)).Coded("E403").WithHint("give the pane's id")
		}
	}
	return Pane{}, fault.Refuse("there is no pane %q; the panes are: %s", target, cmp.Or(joinPanes(l.Near), "none")).Coded("E403").
		WithHint("see them all with `handoff list`")
}

func joinPanes(panes []Pane) string {
	var names []string
	for _, p := range panes {
		names = append(names, p.String())
	}
	return strings.Join(names, ", ")
}

// FindPane is ListPanes, and then PaneList.Find.
func FindPane(ctx context.Context, r *delivery.Request, session, target string) (Pane, error) {
	list, err := ListPanes(ctx, r, session)
	if err != nil {
		return Pane{}, err
	}
	return list.Find(target)
}

// OwnPane returns the caller's pane. An agent's is the one that it is bound to, since a daemon's variables may name another.
func OwnPane(ctx context.Context, r *delivery.Request) (Pane, error) {
	here := terminals.Here(r.Env)
	if r.Agent != nil {
		here = r.Agent.Pane
	}
	live, err := locate(ctx, r.Env, here)
	if errors.Is(err, terminal.ErrPaneGone) {
		return Pane{}, fault.Refuse("this is not a pane of tmux or iTerm2").Coded("E403").
			WithHint("run it inside one, or name a pane that `handoff list` shows")
	}
	if err != nil {
		return Pane{}, err
	}
	everyone, err := team.List(r.DB, "")
	if err != nil {
		return Pane{}, err
	}
	return Pane{PaneInfo: live.PaneInfo, Agent: AgentIn(live.PaneInfo, everyone), term: live.term, request: r}, nil
}
