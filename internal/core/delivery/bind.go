package delivery

import (
	"cmp"
	"path/filepath"

	"handoff/internal/client"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/store"
	"handoff/internal/terminal"
	"handoff/internal/terminal/terminals"
)

// rebind ties the agent to the event's process, session and transcript if one of them is new, and returns it as it then is.
func (s *Service) rebind(found *team.Agent, e client.Event, from Origin) (*team.Agent, error) {
	if !needsBinding(found, e, from) {
		return found, nil
	}
	return s.Update(found.Key(), func(tx store.Q, a *team.Agent) error {
		if isOvertaken(found, a, from) {
			return nil
		}
		newSession := a.Session.ID != e.Session
		if err := s.within(tx, a).bind(e, from); err != nil {
			return err
		}
		a.Session.Files = s.Home.AgentFiles(a.Scope, a.Name)
		if newSession {
			return team.BindSession(tx, a)
		}
		return nil
	})
}

func needsBinding(a *team.Agent, e client.Event, from Origin) bool {
	return !a.Hooked || a.Session.ID != e.Session || hasNewTranscript(a, e) || hasNewProcess(a, from)
}

func hasNewTranscript(a *team.Agent, e client.Event) bool {
	return e.Transcript != "" && e.Transcript != a.Session.Transcript
}

func hasNewProcess(a *team.Agent, from Origin) bool {
	return a.Process != from.Process.ID && a.Process != from.ownProcess()
}

// bind ties the agent to the event's session, after settling what the one before it was given.
func (t agentTx) bind(e client.Event, from Origin) error {
	a := t.agent
	if err := t.readTranscript(); err != nil {
		return err
	}
	newProcess, newSession := hasNewProcess(a, from), a.Session.ID != e.Session
	// The conversation that a client moves to its daemon gets a new id, and still has all that it was given.
	continued := newProcess && e.Background && a.Session.ID != "" && from.lineage(e).MovedFrom == a.Session.ID
	if newSession {
		a.Session.Earlier = earlierSession(a, e, from)
	}
	if newProcess {
		bindProcess(a, e, from)
	}
	a.Session.Background = e.Background
	if newProcess || newSession {
		if err := t.requeueHandover(); err != nil {
			return err
		}
	}
	if newSession && !continued {
		if err := t.moveDelivered(mail.Queued); err != nil {
			return err
		}
	}
	if newSession {
		a.Session.ID, a.Session.Transcript = e.Session, ""
		a.Turn, a.ToldHalt = team.Turn{}, ""
	}
	if hasNewTranscript(a, e) {
		bindTranscript(a, e.Transcript)
	}
	a.Hooked, a.Session.PID, a.Session.Env = true, from.Process.PID, from.sessionEnv(a)
	return nil
}

// earlierSession returns the way back to a conversation that is about to get a new id in the background.
func earlierSession(a *team.Agent, e client.Event, from Origin) client.EarlierSession {
	if e.Background && a.Process != from.Process.ID {
		return client.EarlierSession{ID: a.Session.ID, Transcript: a.Session.Transcript}
	}
	return client.EarlierSession{}
}

func bindProcess(a *team.Agent, e client.Event, from Origin) {
	switch {
	case e.Background:
		moveToBackground(a, from)
	case !a.Hooked && a.Process.Alive():
		a.Process = from.Process.ID // What we launched was a wrapper, and this is the client beneath it.
	default:
		moveToProcess(a, e, from)
	}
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
	a.Process, a.Pane = from.ownProcess(), terminal.Pane{}
	a.Turn, a.Limit = team.Turn{}, team.Limit{}
	if a.Process.PID != 0 {
		a.Pane = terminals.Here(from.Env) // This is only a claim, which the typing guard proves before any key goes out.
	}
	session := &a.Session
	if name := from.Client.Traits().Name; name != a.Client {
		a.Client = name
		session.GivenName, session.Args, session.Program = "", nil, nil
	}
	session.Mode, session.Viewer = "", proc.ID{}
	session.Dir = cmp.Or(e.Dir, session.Dir)
	session.FirstDir, session.Folder, session.ReportedDir = "", "", ""
}

// bindTranscript reads a new transcript from its end. One that has only moved with its session, as into a worktree,
// is read on from the same place.
func bindTranscript(a *team.Agent, path string) {
	old := a.Session.Transcript
	moved := old != "" && !files.Exists(old) && filepath.Base(old) == filepath.Base(path)
	a.Session.Transcript = path
	if !moved {
		skipTranscript(a)
	}
}
