package delivery

import (
	"cmp"
	"slices"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/mail"
	"handoff/internal/proc"
	"handoff/internal/store"
	"handoff/internal/team"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
)

// Origin is where a hook runs.
type Origin struct {
	Client  client.Client
	Process proc.Info // the client's own
	Env     proc.Env
}

// process returns the client's process if it is this session's alone, which a daemon without a terminal is not.
func (from Origin) process() proc.ID {
	if from.Process.TTY == 0 {
		return proc.ID{}
	}
	return from.Process.ID
}

// Enrolled returns the agent that an event belongs to, or nil for a session that is to be left alone.
func (o *Office) Enrolled(e client.Event, from Origin) (*team.Agent, error) {
	if e.Guest || e.Kind == 0 || e.Session == "" {
		return nil, nil
	}
	current, err := team.BySession(o.DB, e.Session)
	if err != nil || current != nil && current.Process == from.Process.ID {
		return current, err
	}
	line := proc.Ancestors()
	begins := e.Kind == client.Started || e.Kind == client.Prompted
	if begins {
		if heir, err := o.inherit(e, from, line); heir != nil || err != nil {
			return heir, err
		}
	}
	near, err := team.Behind(o.DB, line)
	if err != nil {
		return nil, err
	}
	for _, a := range near {
		if !a.Hooked && a.Process == from.Process.ID { // it claimed its name knowing no session id
			return a, nil
		}
		launchedIt := slices.ContainsFunc(line, func(p proc.Info) bool { return p.ID == a.Launcher })
		first := !a.Hooked && a.Client == from.Client.Traits().Name && a.Process.PID != 0
		if begins && (a.Process == from.Process.ID || launchedIt && (first || !a.Alive() && from.process().PID != 0)) {
			return a, nil
		}
	}
	if current != nil && current.Process.PID == 0 {
		return current, nil
	}
	// A resumed session gets its name back, but not from a live one.
	former, err := team.Former(o.DB, e.Session)
	if former == nil || !begins || former.Alive() {
		return nil, err
	}
	if from.Process.TTY == 0 && clients.Running(from.Process) == nil {
		return nil, nil // its client died while the hook ran
	}
	return former, nil
}

// rebinds reports whether an event tells of another process, session or transcript than the agent has.
func rebinds(a *team.Agent, e client.Event, from Origin) bool {
	return !a.Hooked || a.Session.ID != e.Session || a.Session.Transcript != cmp.Or(e.Transcript, a.Session.Transcript) ||
		a.Process != from.Process.ID && a.Process != from.process()
}

// bind ties the agent to the event's session, after settling what the one before it was given.
func (o *Office) bind(tx store.Q, a *team.Agent, e client.Event, from Origin) error {
	if err := catchUp(tx, a); err != nil {
		return err
	}
	launched := !a.Hooked && a.Process.Alive()
	moved := a.Process != from.Process.ID && a.Process != from.process()
	if moved && launched {
		a.Process = from.Process.ID
	} else if moved {
		a.Process, a.Pane, a.Turn, a.Limit = from.process(), terminal.Pane{}, team.Turn{}, team.Limit{}
		if a.Process.PID != 0 {
			a.Pane = terminals.Here(from.Env) // only a claim, which the typing guard proves before any key goes out
		}
		if name := from.Client.Traits().Name; name != a.Client {
			a.Client, a.Session.Given, a.Session.Args, a.Session.Program = name, "", nil, nil
		}
		a.Session.Mode, a.Session.Dir = "", cmp.Or(e.Dir, a.Session.Dir)
	}
	if moved || a.Session.ID != e.Session {
		if err := takeBack(tx, a); err != nil {
			return err
		}
	}
	if a.Session.ID != e.Session {
		if _, err := Box(a).MoveAll(tx, mail.Delivered, mail.Queued); err != nil {
			return err
		}
		a.Session.ID, a.Session.Transcript, a.Turn, a.ToldHalt = e.Session, "", team.Turn{}, ""
		if err := team.Remember(tx, a); err != nil {
			return err
		}
	}
	if e.Transcript != "" && e.Transcript != a.Session.Transcript {
		a.Session.Transcript = e.Transcript
		skipTranscript(a)
	}
	a.Hooked, a.Session.PID, a.Session.Env, a.Session.Files = true, from.Process.PID, from.kept(a), o.Home.AgentFiles(a.Scope, a.Name)
	return nil
}
