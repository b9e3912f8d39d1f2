package delivery

import (
	"fmt"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/store"
	"handoff/internal/terminal"
)

// Enrolment puts a session, or a place where one will start, under a name. A successor's is stored as JSON.
type Enrolment struct {
	team.Key
	Client   string
	Session  client.Session
	Process  proc.ID
	Launcher proc.ID
	Pane     terminal.Pane
	State    team.State
	Prompted bool // it is launched with a first prompt
}

// Enrol creates or rebinds an agent. What its last session was given and did not answer is settled first.
func (s *Service) Enrol(tx store.Q, e Enrolment) (*team.Agent, error) {
	a, err := team.Get(tx, e.Scope, e.Name)
	if err != nil {
		return nil, fmt.Errorf("look up agent %s: %w", e.Name, err)
	}
	if a == nil {
		a = &team.Agent{Scope: e.Scope, Name: e.Name}
	}
	alreadyEnrolled := e.Session.ID != "" && e.Session.ID == a.Session.ID && e.Process == a.Process && a.Alive(s.Now())
	if alreadyEnrolled {
		a.Session.AcceptMail = a.Session.AcceptMail || e.Session.AcceptMail
		return a, team.Save(tx, a)
	}
	t := s.within(tx, a)
	if a.State != "" {
		if err := t.readTranscript(); err != nil {
			return nil, err
		}
		if err := s.endSession(tx, a); err != nil {
			return nil, err
		}
	}
	session, resumes := e.sessionFor(a)
	if !resumes {
		if err := t.moveDelivered(mail.Queued); err != nil {
			return nil, err
		}
	}
	session.Files = s.Home.AgentFiles(a.Scope, a.Name)
	e.apply(a, session, s.Now())
	if err := team.Save(tx, a); err != nil {
		return nil, fmt.Errorf("store agent %s: %w", a.Name, err)
	}
	if e.Session.ID == "" {
		return a, nil
	}
	return a, team.BindSession(tx, a)
}

// sessionFor returns the session that the agent has from now on, and whether that may be its last one, resumed.
// Until a hook names a new session the last one stands, since a resumed one still has the mail that it was given.
func (e Enrolment) sessionFor(a *team.Agent) (session client.Session, resumes bool) {
	session = e.Session
	if session.ID != "" {
		resumes = session.ID == a.Session.ID
	} else {
		resumes = e.Client == a.Client && !a.Process.Alive()
	}
	switch {
	case resumes:
		session.ID, session.Transcript, session.Earlier = a.Session.ID, a.Session.Transcript, a.Session.Earlier
	case session.ID == "":
		session.Transcript, session.Earlier = "", client.EarlierSession{}
	}
	if session.FirstDir == "" && session.Dir == a.Session.Dir {
		session.FirstDir = a.Session.FirstDir
	}
	session.PID = e.Process.PID
	return session, resumes
}

// apply starts the agent afresh. Only its count of rings in this hour is kept, so that restarts cannot get round the limit.
func (e Enrolment) apply(a *team.Agent, session client.Session, now time.Time) {
	a.Client, a.Session = e.Client, session
	a.Process, a.Launcher, a.Pane = e.Process, e.Launcher, e.Pane
	a.Hooked, a.Launched, a.Held, a.Cause = false, time.Time{}, "", ""
	a.Ring = team.Ring{Hour: a.Ring.Hour, InHour: a.Ring.InHour}
	a.Startup, a.Screen = newStartup(e, clients.Named(e.Client).Traits(), now), team.Screen{}
	if e.State == team.Starting {
		a.Launched = now
	}
	a.SetState(e.State, now)
}
