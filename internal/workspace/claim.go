package workspace

import (
	"cmp"
	"context"
	"os"
	"slices"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/delivery"
	"handoff/internal/fault"
	"handoff/internal/proc"
	"handoff/internal/store"
	"handoff/internal/team"
)

// Claim gives a name to the session that calls it. From a shell, it gives the name to the sessions that will start there.
func Claim(ctx context.Context, d *delivery.Desk, name, dir string, force, acceptMail bool) (a *team.Agent, err error) {
	if err := cmp.Or(team.CheckAgentName(name), d.NeedScope()); err != nil {
		return nil, err
	}
	if _, err := Scope(d, dir); err != nil {
		return nil, err
	}
	e, err := enrolment(ctx, d.Caller, dir)
	if err != nil {
		return nil, err
	}
	e.Key, e.Session.AcceptMail = team.Key{Scope: d.Scope, Name: name}, e.Session.AcceptMail || acceptMail
	ours := d.Agent != nil && d.Agent.Scope == d.Scope && team.Same(d.Agent.Name, name)
	err = d.DB.Write(func(tx store.Q) error {
		if _, err := Vacant(tx, d.Scope, name, force || ours); err != nil {
			return err
		}
		if a, err = d.Enrol(tx, e); err != nil {
			return err
		}
		return giveUpOthers(tx, d, a)
	})
	return a, err
}

func enrolment(ctx context.Context, c delivery.Caller, dir string) (e delivery.Enrolment, err error) {
	if c.Client == nil {
		if len(c.Line) == 0 {
			return e, fault.Refuse("there is no session or shell here to take the name").Try("start the agent with `handoff run NAME=CLIENT`")
		}
		return delivery.Enrolment{Session: client.Session{Dir: dir}, Launcher: c.Line[0].ID, Pane: provedPane(ctx, c.Line[0]), State: team.Gone}, nil
	}
	e = delivery.Enrolment{Client: c.Client.Traits().Name, Session: client.Session{Dir: dir, Env: c.Client.Traits().Kept(os.Environ())}, State: team.Busy}
	if c.Agent != nil {
		e.Session = c.Agent.Session
	}
	e.Session.ID = cmp.Or(c.Session, e.Session.ID)
	if c.Process.TTY != 0 {
		e.Process, e.Pane = c.Process.ID, provedPane(ctx, c.Process)
	}
	// A client that another one started from its shell tool is a helper of that session, and no agent.
	at := slices.IndexFunc(c.Line, func(p proc.Info) bool { return p.ID == c.Process.ID })
	if at >= 0 && c.Agent == nil && c.Process.TTY == 0 && at+1 < len(c.Line) && c.Line[at+1].IsShell() &&
		slices.ContainsFunc(c.Line[at+1:], func(p proc.Info) bool { return clients.Running(p) != nil }) {
		return e, fault.Refuse("this session runs inside another agent's, and cannot take a name").Try("start an agent of its own with `handoff start NAME=CLIENT`")
	}
	if e.Session.ID == "" && e.Process.PID == 0 {
		return e, fault.Refuse("this session has neither an id nor a terminal to be known by").Try("start the agent with `handoff run NAME=CLIENT`")
	}
	return e, nil
}

// giveUpOthers frees the names that the claiming session or shell held before, since each has one.
func giveUpOthers(tx store.Q, d *delivery.Desk, claimed *team.Agent) error {
	others, err := team.Behind(tx, d.Line)
	for _, a := range others {
		sameShell := claimed.Launcher.PID != 0 && a.Launcher == claimed.Launcher && !a.Alive()
		if a.Key() != claimed.Key() && err == nil && (sameShell || claimed.Process.PID != 0 && a.Process == claimed.Process) {
			a.Session.ID = ""
			if err = team.Save(tx, a); err == nil {
				_, err = d.Enrol(tx, delivery.Enrolment{Key: a.Key(), Client: a.Client, Session: a.Session, State: team.Gone})
			}
		}
	}
	return err
}
