package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"handoff/internal/config"
	"handoff/internal/delivery"
	"handoff/internal/fault"
	"handoff/internal/files"
	"handoff/internal/plain"
	"handoff/internal/proc"
	"handoff/internal/store"
	"handoff/internal/team"
	"handoff/internal/terminal"
	"handoff/internal/wake"
)

// launchTime is how long a new pane may take to run its launcher.
const launchTime = 20 * time.Second

// Team is what start is asked for. With no members it is the scope's agents as they were last started.
type Team struct {
	Members       []Member
	Dir           string
	Session       string
	Window        string // the number of a new session's window, if people address panes by it
	AcceptMail    bool
	DryRun        bool
	Width, Height int
}

// Started is what start did, or would do.
type Started struct {
	Scope   string         `json:"scope"`
	Session string         `json:"session"`
	Agents  []StartedAgent `json:"agents"`
}

// StartedAgent is one agent of a Started.
type StartedAgent struct {
	Name    string   `json:"name"`
	Client  string   `json:"client"`
	Pane    string   `json:"pane"`
	Dir     string   `json:"dir"`
	Command string   `json:"command"`
	New     bool     `json:"new"` // false if it was running already
	Notes   []string `json:"notes"`
}

// Scope returns the desk's scope, stored if it is new. Outside any repository, the folder at dir gets one.
func Scope(d *delivery.Desk, dir string) (scope team.Scope, err error) {
	err = d.DB.Write(func(tx store.Q) error {
		if d.Scope == "" {
			scope, err = team.Found(tx, dir)
		} else {
			scope, err = team.EnsureScope(tx, d.Scope, dir)
		}
		return err
	})
	d.Scope = scope.Name
	return scope, err
}

// Start opens a pane for each member that is not running, and the control shell if it is missing.
// It checks everything first, and on a failure takes back what it has done.
func Start(ctx context.Context, d *delivery.Desk, t Team) (out Started, err error) {
	scope, err := Scope(d, t.Dir)
	if err != nil {
		return out, err
	}
	lock, err := files.Lock(d.Home.Path("start." + scope.Name + ".lock"))
	if err != nil {
		return out, err
	}
	defer lock.Close()
	s, err := findSession(ctx, d.Office, scope, t.Session)
	if err != nil {
		return out, err
	}
	out = Started{Scope: scope.Name, Session: s.name}
	launches, err := plan(d.Office, scope, t, &out)
	if err != nil || t.DryRun {
		return out, err
	}

	var u undo
	defer u.onFailure(&err)
	if err := reserve(d.Office, launches, &u); err != nil {
		return out, err
	}
	panes, err := s.open(ctx, t, launches, &u)
	if err == nil {
		err = confirm(ctx, d.Office, launches, proc.ID{})
	}
	for i, a := range out.Agents {
		out.Agents[i].Pane = cmp.Or(panes[a.Name].ID, a.Pane)
	}
	return out, cmp.Or(err, team.SetSession(d.DB, scope.Name, s.name))
}

// plan returns the launches of the members that are not running, and describes every member in out.
func plan(o *delivery.Office, scope team.Scope, t Team, out *Started) (launches []Launch, err error) {
	settings, err := config.Load(scope.Root)
	if err != nil {
		return nil, err
	}
	agents, err := team.List(o.DB, scope.Name)
	if err != nil {
		return nil, err
	}
	members := t.Members
	for _, a := range agents {
		if len(t.Members) == 0 && a.Client != "" {
			members = append(members, MemberOf(a))
		}
	}
	out.Agents = []StartedAgent{}
	for _, m := range members {
		m.AcceptMail = m.AcceptMail || t.AcceptMail
		at := slices.IndexFunc(agents, func(a *team.Agent) bool { return team.Same(a.Name, m.Name) })
		if at >= 0 && agents[at].Alive() {
			row, err := keep(o, agents[at], m, t.DryRun)
			if out.Agents = append(out.Agents, row); err != nil {
				return nil, err
			}
			continue
		}
		if at >= 0 {
			m.Name = agents[at].Name
		}
		l, err := Check(o, settings, scope.Name, m)
		command := plain.Shell(l.Argv...)
		if err == nil && !t.DryRun {
			l, err = Prepare(o, settings, scope.Name, m)
		}
		if err != nil {
			return nil, err
		}
		launches = append(launches, l)
		out.Agents = append(out.Agents, StartedAgent{Name: m.Name, Client: l.Client, Dir: m.Dir, Command: command, New: true, Notes: append([]string{}, l.Notes...)})
	}
	return launches, nil
}

// keep leaves a running agent as it is, but for the user's opt-in to mail.
func keep(o *delivery.Office, a *team.Agent, m Member, dryRun bool) (row StartedAgent, err error) {
	row = StartedAgent{Name: a.Name, Client: a.Client, Pane: a.Pane.ID, Dir: a.Session.Dir, Notes: []string{}}
	if was := MemberOf(a); was.Client != m.Client || len(m.Args) > 0 && !slices.Equal(was.Args, m.Args) {
		row.Notes = append(row.Notes, "it goes on as `"+plain.Shell(append([]string{was.Client}, was.Args...)...)+"`; quit it first to start it another way")
	}
	if m.AcceptMail && !dryRun {
		_, err = o.Update(a.Key(), func(_ store.Q, a *team.Agent) error {
			a.Session.AcceptMail = true
			return nil
		})
	}
	return row, err
}

// reserve enrols all the names before any client starts, so that the first one up already knows its peers.
func reserve(o *delivery.Office, launches []Launch, u *undo) error {
	return o.DB.Write(func(tx store.Q) error {
		for _, l := range launches {
			before, err := team.Get(tx, l.Scope, l.Name)
			if err != nil {
				return err
			}
			if _, err := o.Enrol(tx, delivery.Enrolment{Key: l.Key, Client: l.Client, Session: l.Session, State: team.Starting}); err != nil {
				return err
			}
			u.add(func() error { return release(o, l, before) })
		}
		return nil
	})
}

func release(o *delivery.Office, l Launch, before *team.Agent) error {
	if before == nil {
		return errors.Join(team.Remove(o.DB, l.Scope, l.Name), os.RemoveAll(l.Session.Files), os.RemoveAll(o.Home.Spool(l.Scope, l.Name)))
	}
	_, err := o.Update(l.Key, func(_ store.Q, a *team.Agent) error {
		a.Client, a.Session, a.Process, a.Launcher, a.Pane = before.Client, before.Session, proc.ID{}, proc.ID{}, terminal.Pane{}
		a.Set(team.Gone)
		return nil
	})
	return err
}

// confirm waits until each pane's launcher has become its client, and so has taken the place of the one before.
func confirm(ctx context.Context, o *delivery.Office, launches []Launch, before proc.ID) error {
	ctx, cancel := context.WithTimeout(ctx, launchTime)
	defer cancel()
	changes := wake.On(ctx, o.Home.Events())
	for _, l := range launches {
		for {
			a, err := team.Get(o.DB, l.Scope, l.Name)
			if err != nil {
				return err
			}
			if a != nil && a.Launcher.PID != 0 && a.Launcher != before {
				break
			}
			if changes.Sleep(ctx, time.Second) != nil {
				return fault.Refuse("the pane of %s did not start its client", l.Name).Try("see what goes wrong with `handoff run %s=%s`", l.Name, l.Session.Given)
			}
		}
	}
	return nil
}
