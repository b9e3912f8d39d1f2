package delivery

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/store"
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

// AgentForEvent returns the agent that an event belongs to, or nil for a session that is to be left alone.
func (o *Service) AgentForEvent(e client.Event, from Origin) (*team.Agent, error) {
	a, err := o.owner(e, from, proc.Ancestors)
	// A session that ends before it has begun, as after a failed resume, must not take the place of the agent's conversation.
	if a != nil && e.Kind == client.Ended && !a.Hooked && a.Process.PID != 0 {
		return nil, err
	}
	return a, err
}

// owner applies the rules of identity. The hook's ancestors are looked up only for a session that is not yet bound.
func (o *Service) owner(e client.Event, from Origin, ancestors func() []proc.Info) (*team.Agent, error) {
	if e.Guest || e.Kind == 0 || e.Session == "" {
		return nil, nil
	}
	current, err := team.BySession(o.DB, e.Session)
	if err != nil {
		return nil, err
	}
	if current != nil && current.Process == from.Process.ID {
		return current, nil
	}
	// Above a background session stands whichever agent happened to start the daemon.
	line := []proc.Info{from.Process}
	if !e.Background {
		line = ancestors()
	}
	var lineage client.Lineage
	if begins(e) {
		if lineage = from.lineage(e); lineage.Side {
			return nil, nil
		}
		if a, err := team.BySession(o.DB, lineage.MovedFrom); a != nil || err != nil {
			return a, err
		}
		if heir, err := o.inherit(e, from, line); heir != nil || err != nil {
			return heir, err
		}
	}
	near, err := team.ByProcess(o.DB, line)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(near, func(a *team.Agent) bool { return expects(a, e, from, line) }); at >= 0 {
		return near[at], nil
	}
	// Its session runs in a daemon, which may also have started it afresh in another process.
	if current != nil && (current.Process.PID == 0 || e.Background) {
		return current, nil
	}
	if !begins(e) {
		return nil, nil
	}
	return o.returning(e, from, lineage)
}

// begins reports whether a session can become an agent's with this event.
func begins(e client.Event) bool { return e.Kind == client.Started || e.Kind == client.Prompted }

func (from Origin) lineage(e client.Event) client.Lineage {
	if tracer, ok := from.Client.(client.LineageReader); ok {
		return tracer.Lineage(e, from.Env)
	}
	return client.Lineage{}
}

// expects reports whether an agent takes an unknown session for its own, by the process that this runs in or under.
func expects(a *team.Agent, e client.Event, from Origin, line []proc.Info) bool {
	if a.Process == from.Process.ID {
		// An agent that has had no hook was launched there, or claimed its name knowing no session id.
		return !a.Hooked || turnsTo(e, from.Client.Traits())
	}
	if !begins(e) || !slices.ContainsFunc(line, func(p proc.Info) bool { return p.ID == a.Launcher }) {
		return false
	}
	isFirst := !a.Hooked && a.Client == from.Client.Traits().Name && a.Process.PID != 0
	isNext := !a.Alive(time.Now()) && from.process().PID != 0
	return isFirst || isNext
}

// turnsTo reports whether an event shows that a pane has turned to the event's session. A client may run others beside it.
func turnsTo(e client.Event, t client.Traits) bool {
	if e.Kind == client.Started {
		return !t.Threads
	}
	// A queued ring names its session, wherever that runs. Any other goes to the one in front.
	rung := e.Ring != "" && e.Ring != client.ByQueue
	return e.Kind == client.Prompted && (e.Human || rung)
}

// returning gives a resumed session its name back, but not from a live one.
func (o *Service) returning(e client.Event, from Origin, lineage client.Lineage) (*team.Agent, error) {
	inDaemon := from.Process.TTY == 0
	former, err := team.ByPastSession(o.DB, e.Session)
	// In Codex's daemon a conversation goes on as a fork after /cd, and no process of its own tells whose it is.
	if err == nil && former == nil && inDaemon && e.Human {
		former, err = team.BySession(o.DB, lineage.ForkedFrom)
	}
	if former == nil || former.Alive(time.Now()) {
		return nil, err
	}
	if inDaemon && clients.Running(from.Process) == nil {
		return nil, nil // Its client died while the hook ran.
	}
	// A session that was succeeded does not take the name back when its successor ends.
	if former.Session.ID != e.Session {
		if succeeded, err := WasSucceeded(o.DB, e.Session); succeeded || err != nil {
			return nil, err
		}
	}
	return former, nil
}

// rebinds reports whether an event tells of another process, session or transcript than the agent has.
func rebinds(a *team.Agent, e client.Event, from Origin) bool {
	return !a.Hooked || a.Session.ID != e.Session || a.Session.Transcript != cmp.Or(e.Transcript, a.Session.Transcript) ||
		a.Process != from.Process.ID && a.Process != from.process()
}

// bind ties the agent to the event's session, after settling what the one before it was given.
func (o *Service) bind(tx store.Q, a *team.Agent, e client.Event, from Origin) error {
	if err := catchUp(tx, a); err != nil {
		return err
	}
	launched := !a.Hooked && a.Process.Alive()
	moved := a.Process != from.Process.ID && a.Process != from.process()
	// The conversation that a client moves to its daemon still has all that it was given.
	continued := moved && e.Background && a.Session.ID != "" && from.lineage(e).MovedFrom == a.Session.ID
	switch {
	case moved && e.Background:
		moveToBackground(a, from)
	case moved && launched:
		a.Process = from.Process.ID
	case moved:
		moveToProcess(a, e, from)
	}
	a.Session.Background = e.Background
	if moved || a.Session.ID != e.Session {
		if err := takeBack(tx, a); err != nil {
			return err
		}
	}
	if a.Session.ID != e.Session {
		if !continued {
			if _, err := Box(a).MoveAll(tx, mail.Delivered, mail.Queued); err != nil {
				return err
			}
		}
		a.Session.ID, a.Session.Transcript, a.Turn, a.ToldHalt = e.Session, "", team.Turn{}, ""
		if err := team.BindSession(tx, a); err != nil {
			return err
		}
	}
	if e.Transcript != "" && e.Transcript != a.Session.Transcript {
		// A transcript that has moved with its session, as into a worktree, is read on from the same place.
		renamed := a.Session.Transcript != "" && !files.Exists(a.Session.Transcript) && filepath.Base(a.Session.Transcript) == filepath.Base(e.Transcript)
		a.Session.Transcript = e.Transcript
		if !renamed {
			skipTranscript(a)
		}
	}
	a.Hooked, a.Session.PID, a.Session.Env, a.Session.Files = true, from.Process.PID, from.kept(a), o.Home.AgentFiles(a.Scope, a.Name)
	return nil
}

// moveToBackground keeps the agent's pane, which goes on showing the conversation. No key goes there any more,
// since the person can turn that pane to any other background session.
func moveToBackground(a *team.Agent, from Origin) {
	if !a.Session.Background {
		a.Session.Viewer = a.Process
	}
	a.Process, a.Turn = from.Process.ID, team.Turn{}
}

// moveToProcess follows the agent to a client that the person has started by hand.
func moveToProcess(a *team.Agent, e client.Event, from Origin) {
	a.Process, a.Pane, a.Turn, a.Limit = from.process(), terminal.Pane{}, team.Turn{}, team.Limit{}
	if a.Process.PID != 0 {
		a.Pane = terminals.Here(from.Env) // This is only a claim, which the typing guard proves before any key goes out.
	}
	if name := from.Client.Traits().Name; name != a.Client {
		a.Client, a.Session.GivenName, a.Session.Args, a.Session.Program = name, "", nil, nil
	}
	a.Session.Mode, a.Session.Dir = "", cmp.Or(e.Dir, a.Session.Dir)
	a.Session.FirstDir, a.Session.Folder, a.Session.ReportedDir, a.Session.Viewer = "", "", "", proc.ID{}
}
