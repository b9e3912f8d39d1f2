package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
)

// Pane is a pane and the agent, if any, whose own it is.
type Pane struct {
	terminal.PaneInfo
	Agent *team.Agent
	term  terminal.Terminal
	desk  *delivery.Request
}

// PaneList is the panes that a caller can name.
type PaneList struct {
	All []Pane // of the terminal that holds the scope's session, else of the caller's
	// Near is those of the named session, else of the scope's, else all that are not another scope's.
	Near  []Pane
	named bool
}

// ListPanes lists the panes. It refuses if no terminal is running.
func ListPanes(ctx context.Context, d *delivery.Request, session string) (b PaneList, err error) {
	scope, err := team.GetScope(d.DB, d.Scope)
	if err != nil {
		return b, err
	}
	s, err := findSession(ctx, d.Service, scope, session)
	if err != nil {
		return b, err
	}
	if len(s.all) == 0 {
		return b, fault.Refuse("no tmux server is running").Coded("E401").WithHint("open a session with `handoff start`, or with `handoff restore` to go on with its conversations")
	}
	everyone, err := team.List(d.DB, "")
	b.named = session != "" && slices.ContainsFunc(s.all, func(p terminal.PaneInfo) bool { return p.Session == session })
	for _, listed := range s.all {
		p := Pane{PaneInfo: listed, Agent: AgentIn(listed, everyone), term: s.term, desk: d}
		b.All = append(b.All, p)
		near := d.Scope == "" || p.Scope == "" && (p.Agent == nil || team.Same(p.Agent.Scope, d.Scope))
		if b.named {
			near = p.Session == session
		} else if len(s.panes) > 0 {
			near = slices.ContainsFunc(s.panes, is(p.Pane)) || p.Agent != nil && team.Same(p.Agent.Scope, d.Scope)
		}
		if near {
			b.Near = append(b.Near, p)
		}
	}
	return b, err
}

// AgentIn returns the agent that runs in a pane, else the one that ran there last.
func AgentIn(p terminal.PaneInfo, agents []*team.Agent) (found *team.Agent) {
	for _, a := range agents {
		if is(a.Pane)(p) && (found == nil || !found.Alive(time.Now()) && (a.Alive(time.Now()) || a.Since.After(found.Since))) {
			found = a
		}
	}
	return found
}

// Find returns the pane with this id or address, else of this agent, else with this label, title or program.
// It never picks one of several.
func (b PaneList) Find(target string) (Pane, error) {
	anywhere := b.All
	if b.named {
		anywhere = b.Near
	}
	for _, rule := range []struct {
		among []Pane
		holds func(Pane) bool
	}{
		{anywhere, func(p Pane) bool { return p.ID == target || p.Address == target }},
		{anywhere, func(p Pane) bool { return p.Agent != nil && team.Same(p.Agent.Address(""), target) }},
		{anywhere, func(p Pane) bool { return team.Same(p.Session+":"+p.Label, target) }},
		{b.Near, func(p Pane) bool { return p.Agent != nil && team.Same(p.Agent.Name, target) }},
		{b.Near, func(p Pane) bool { return team.Same(p.Label, target) }},
		{b.Near, func(p Pane) bool { return p.Title == target }},
		{b.Near, func(p Pane) bool { return p.Process() == target }},
	} {
		found := slices.DeleteFunc(slices.Clone(rule.among), func(p Pane) bool { return target == "" || !rule.holds(p) })
		// A window that is linked into two sessions is listed twice.
		if found = slices.CompactFunc(found, func(a, b Pane) bool { return a.ID == b.ID }); len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return Pane{}, fault.Refuse("%q may be any of: %s", target, names(found)).Coded("E403").WithHint("give the pane's id")
		}
	}
	return Pane{}, fault.Refuse("no pane is %q; there are: %s", target, cmp.Or(names(b.Near), "none")).Coded("E403").WithHint("see them all with `handoff list`")
}

func names(panes []Pane) string {
	var all []string
	for _, p := range panes {
		all = append(all, p.String())
	}
	return strings.Join(all, ", ")
}

// FindPane is Survey, and then Board.Find.
func FindPane(ctx context.Context, d *delivery.Request, session, target string) (Pane, error) {
	b, err := ListPanes(ctx, d, session)
	if err != nil {
		return Pane{}, err
	}
	return b.Find(target)
}

// OwnPane returns the caller's pane. An agent's is the one that it is bound to, since a daemon's variables may name another.
func OwnPane(ctx context.Context, d *delivery.Request) (Pane, error) {
	here := terminals.Here(os.Environ())
	if d.Agent != nil {
		here = d.Agent.Pane
	}
	term, listed, err := locate(ctx, here, fresh())
	if errors.Is(err, terminal.ErrPaneGone) {
		err = fault.Refuse("this is not a pane of tmux or iTerm2").Coded("E403").WithHint("run it inside one, or name a pane that `handoff list` shows")
	}
	if err != nil {
		return Pane{}, err
	}
	everyone, err := team.List(d.DB, "")
	return Pane{PaneInfo: listed, Agent: AgentIn(listed, everyone), term: term, desk: d}, err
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

// Focus brings the pane to the front.
func (p Pane) Focus(ctx context.Context) error { return p.term.Focus(ctx, p.Pane) }
