package workspace

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/store"
)

// Claim gives a name to the session that calls it, and to those that follow it in its shell. From a shell, it gives the
// name to the sessions that will start there.
func Claim(ctx context.Context, d *delivery.Request, name, dir string, force, acceptMail bool) (a *team.Agent, err error) {
	if err := cmp.Or(team.CheckAgentName(name), d.RequireScope()); err != nil {
		return nil, err
	}
	e, err := enrolment(ctx, d, dir)
	if err != nil {
		return nil, err
	}
	if _, err := EnsureScope(d, dir); err != nil {
		return nil, err
	}
	e.Key, e.Session.AcceptMail = team.Key{Scope: d.Scope, Name: name}, e.Session.AcceptMail || acceptMail
	err = d.DB.Write(func(tx store.Q) (err error) {
		if d.Agent == nil || !sameKey(d.Agent.Key(), e.Key) {
			if err := takeName(tx, e.Key, force); err != nil {
				return err
			}
		}
		if err := giveUpOthers(tx, d, e); err != nil {
			return err
		}
		if a, err = d.Enrol(tx, e); err != nil || d.Agent == nil {
			return err
		}
		return delivery.ClaimTree(tx, a, dir)
	})
	return a, err
}

func sameKey(a, b team.Key) bool { return team.Same(a.Scope, b.Scope) && team.Same(a.Name, b.Name) }

// takeName sees to it that a live session which loses its name does not take it back with its next prompt.
func takeName(tx store.Q, key team.Key, force bool) error {
	if _, err := CheckNameFree(tx, key.Scope, key.Name, force); err != nil {
		return err
	}
	holder, err := team.Get(tx, key.Scope, key.Name)
	if holder == nil || !holder.Alive(time.Now()) {
		return err
	}
	return team.ForgetSession(tx, holder.Session.ID)
}

func enrolment(ctx context.Context, d *delivery.Request, dir string) (e delivery.Enrolment, err error) {
	if d.Client == nil {
		if len(d.Ancestors) == 0 {
			return e, fault.Refuse("there is no session or shell here to take the name").WithHint("start the agent with `handoff run NAME=CLIENT`")
		}
		// A script that claims a name and ends means the shell that it was run from.
		shell := d.Ancestors[max(0, slices.IndexFunc(d.Ancestors, func(p proc.Info) bool { return p.TTY != 0 && p.TTY == d.Ancestors[0].TTY && p.IsInteractiveShell() }))]
		session := client.Session{Dir: dir, Env: client.Traits{}.FilterEnv(os.Environ())} // the courier finds tmux on its PATH
		return delivery.Enrolment{Session: session, Launcher: shell.ID, Pane: provedPane(ctx, shell), State: team.Gone}, nil
	}
	nested := d.IsGuest() && d.Agent != nil
	if d.Agent == nil {
		if nested, err = d.Nested(d.Caller); err != nil {
			return e, err
		}
	}
	if nested {
		return e, fault.Refuse("this session runs inside another, and cannot take a name").WithHint("start an agent of its own with `handoff start NAME=CLIENT`")
	}
	traits := d.Client.Traits()
	e = delivery.Enrolment{Client: traits.Name, Session: client.Session{Dir: dir, Env: traits.FilterEnv(os.Environ())}, State: team.Busy}
	if d.Agent != nil {
		e.Session = d.Agent.Session
	}
	e.Session.ID = cmp.Or(d.Session, e.Session.ID)
	switch above := d.ClientAncestors(); {
	case d.Process.TTY != 0:
		e.Process, e.Pane = d.Process.ID, provedPane(ctx, d.Process)
		if at := slices.IndexFunc(above, func(p proc.Info) bool { return p.IsShell() && p.TTY == d.Process.TTY }); at >= 0 {
			e.Launcher = above[at].ID
		}
	case traits.Name == delivery.ToolsOnly:
		e.Process = d.Process.ID
	case e.Session.ID == "": // without a terminal the process may be a daemon, which is no one session's
		return e, fault.Refuse("this session has neither an id nor a terminal to be known by").WithHint("start the agent with `handoff run NAME=CLIENT`")
	}
	return e, nil
}

// giveUpOthers frees the names that the claiming session or shell held before, since each has one.
func giveUpOthers(tx store.Q, d *delivery.Request, claim delivery.Enrolment) error {
	others, err := team.ByProcess(tx, d.Ancestors)
	others = slices.DeleteFunc(others, func(a *team.Agent) bool {
		return claim.Launcher.PID == 0 || a.Launcher != claim.Launcher || a.Alive(time.Now())
	})
	if d.Agent != nil {
		others = append(others, d.Agent)
	}
	for _, a := range others {
		if err == nil && !sameKey(a.Key(), claim.Key) {
			a.Session.ID = ""
			_, err = d.Enrol(tx, delivery.Enrolment{Key: a.Key(), Client: a.Client, Session: a.Session, State: team.Gone})
		}
	}
	return err
}
