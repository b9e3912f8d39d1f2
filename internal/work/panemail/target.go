// Package panemail addresses mail by tmux pane, as claude-multipane's pane-msg did, and imports the older tools' mail.
//
// Mail for a pane goes to the agent in it. For a pane without one, it is kept in a box of its own, and forwarded
// once an agent is there. The package owns the tables pane_boxes and imported.
package panemail

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
	"handoff/internal/work/workspace"
)

var paneAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^:]+:\d+\.\d+$`) })

// isPaneAddress accepts SESSION:WINDOW.PANE by number only. tmux would also take a prefix or a pattern, and so another pane than was meant.
func isPaneAddress(name string) bool { return paneAddress().MatchString(name) }

// target is what a pane-msg command is aimed at.
type target struct {
	name  string
	pane  *terminal.PaneInfo // It is nil if there is no such pane.
	agent *team.Agent
	box   mail.Box // It is empty if no agent is there and no mail was ever kept for the address.
}

// view is the caller's tmux server at one moment.
type view struct {
	*delivery.Request
	panes     []terminal.PaneInfo
	agents    []*team.Agent
	ownPaneID string
}

// openView lists the panes and the agents, and forwards the mail that was kept for any of them.
func openView(ctx context.Context, req *delivery.Request) (*view, error) {
	server, ownPaneID := serverOf(req.Caller)
	v := &view{Request: req, ownPaneID: ownPaneID}
	var err error
	// Without tmux there are no panes, and mail can still be kept.
	if _, missing := server.Program(); missing == nil {
		if v.panes, err = server.Panes(ctx); err != nil {
			return nil, err
		}
	}
	if v.agents, err = team.List(req.DB, ""); err != nil {
		return nil, err
	}
	if err := v.forwardKeptMail(); err != nil {
		return nil, err
	}
	return v, nil
}

// serverOf returns the caller's tmux server, and its pane there or "".
func serverOf(caller delivery.Caller) (server tmux.Server, paneID string) {
	if a := caller.Agent; a != nil && a.Pane.Terminal == tmux.Name {
		return tmux.Server{Socket: a.Pane.Socket, Env: a.Session.Env}, a.Pane.ID
	}
	server = tmux.Server{Env: caller.Env}
	if !caller.IsPerson() && caller.Process.TTY == 0 {
		return server, "" // A daemon's variables are those of another pane.
	}
	return server, tmux.Here(caller.Env).ID
}

// at resolves a pane's address or id, exactly.
func (v *view) at(name string) (target, error) {
	t := target{name: name}
	if i := slices.IndexFunc(v.panes, func(p terminal.PaneInfo) bool { return p.Address == name || p.ID == name }); i >= 0 {
		t.pane = &v.panes[i]
		t.name = t.pane.Address
		t.agent = workspace.AgentIn(*t.pane, v.agents)
	}
	if t.agent != nil {
		t.box = delivery.Box(t.agent)
		return t, nil
	}
	var err error
	t.box, err = keptBoxFor(v.DB, t.name)
	return t, err
}

// find resolves a pane or an agent's name, since mail sent with `handoff send` is from a name. An empty name is the caller.
func (v *view) find(name string) (target, error) {
	if name == "" && v.ownPaneID == "" {
		if v.Agent == nil {
			return target{}, fault.Refuse("this is not a tmux pane").WithHint("name a target, such as shop:1.2")
		}
		name = v.Agent.Address("")
	}
	t, err := v.at(cmp.Or(name, v.ownPaneID))
	if err != nil {
		return target{}, err
	}
	if t.pane != nil || t.box.Name != "" || isPaneAddress(name) {
		return t, nil
	}
	scope, agentName, hasScope := strings.Cut(name, "/")
	if !hasScope {
		scope, agentName = v.Scope, name
	}
	if t.agent, err = team.Get(v.DB, scope, agentName); err != nil {
		return target{}, err
	}
	isUser := agentName == team.User && scope != ""
	if t.agent == nil && !isUser {
		return target{}, v.refuse("%q is neither SESSION:WINDOW.PANE, by number, nor an agent's name", name)
	}
	t.box = mail.Box{Scope: scope, Name: agentName}
	return t, nil
}

// refuse adds the list of live panes to the reason why a target is none.
func (v *view) refuse(format string, args ...any) error {
	var live []string
	for _, p := range v.panes {
		if a := workspace.AgentIn(p, v.agents); a != nil {
			p.Address += " (" + a.Name + ")"
		}
		live = append(live, p.Address)
	}
	return fault.Refuse("%s; live panes: %s", fmt.Sprintf(format, args...), cmp.Or(strings.Join(live, ", "), "none")).
		WithHint("use one of those, or add --force-target to keep the mail for a SESSION:WINDOW.PANE that is yet to be")
}
