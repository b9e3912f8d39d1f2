package delivery

import (
	"cmp"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/store"
	"handoff/internal/terminal"
)

// Enrolment puts a session, or a place where one will start, under a name.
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
func (o *Service) Enrol(tx store.Q, e Enrolment) (*team.Agent, error) {
	a, err := team.Get(tx, e.Scope, e.Name)
	if err != nil {
		return nil, err
	}
	if a == nil {
		a = &team.Agent{Scope: e.Scope, Name: e.Name}
	}
	same := e.Session.ID != "" && e.Session.ID == a.Session.ID
	if same && e.Process == a.Process && a.Alive(time.Now()) {
		a.Session.AcceptMail = a.Session.AcceptMail || e.Session.AcceptMail
		return a, team.Save(tx, a)
	}
	if a.State != "" {
		if err := cmp.Or(catchUp(tx, a), o.bury(tx, a)); err != nil {
			return nil, err
		}
	}
	// Until a hook names the new session the old one stands, since a resumed one still has the mail that it was given.
	session := e.Session
	if session.ID == "" || same {
		session.ID, session.Transcript, session.Earlier = a.Session.ID, a.Session.Transcript, a.Session.Earlier
	} else if _, err := Box(a).MoveAll(tx, mail.Delivered, mail.Queued); err != nil {
		return nil, err
	}
	if e.Session.ID == "" && (e.Client != a.Client || a.Process.Alive()) {
		session.ID, session.Transcript, session.Earlier = "", "", client.EarlierSession{}
		if _, err := Box(a).MoveAll(tx, mail.Delivered, mail.Queued); err != nil {
			return nil, err
		}
	}
	if session.FirstDir == "" && session.Dir == a.Session.Dir {
		session.FirstDir = a.Session.FirstDir
	}
	session.PID, session.Files = e.Process.PID, o.Home.AgentFiles(a.Scope, a.Name)
	a.Client, a.Session, a.Process, a.Launcher, a.Pane = e.Client, session, e.Process, e.Launcher, e.Pane
	a.Hooked, a.Launched, a.Held, a.Cause = false, time.Time{}, "", ""
	a.Ring = team.Ring{Hour: a.Ring.Hour, InHour: a.Ring.InHour}
	a.Startup, a.Screen = e.startup(time.Now()), team.Screen{}
	if e.State == team.Starting {
		a.Launched = time.Now()
	}
	a.SetState(e.State, time.Now())
	if err := team.Save(tx, a); err != nil || e.Session.ID == "" {
		return a, err
	}
	return a, team.BindSession(tx, a)
}
