package delivery

import (
	"context"
	"time"

	"handoff/internal/config"
	"handoff/internal/git"
	"handoff/internal/lane"
	"handoff/internal/mail"
	"handoff/internal/store"
	"handoff/internal/team"
	"handoff/internal/track"
)

// Show returns a message, whole.
func (d *Desk) Show(_ context.Context, id string) (*mail.Message, error) {
	m, err := find(d.DB, id)
	if err != nil {
		return nil, err
	}
	return m, d.describe(m)
}

// Log asks for the last Limit messages or, with Follow, waits for those that change after Rev.
type Log struct {
	Limit  int
	Follow bool
	Rev    int64
}

// Logged is messages, and the change from which to follow on.
type Logged struct {
	Scope    string
	Messages []*mail.Message
	Rev      int64
}

// Log lists the scope's mail, or with no scope all mail.
func (d *Desk) Log(ctx context.Context, l Log) (out Logged, err error) {
	out.Scope, out.Rev = d.Scope, l.Rev
	if l.Follow {
		_, err = d.await(ctx, time.Minute, func() (bool, error) {
			out.Messages, err = mail.ChangedSince(d.DB, d.Scope, l.Rev)
			return len(out.Messages) > 0, err
		})
	} else if out.Rev, err = mail.Rev(d.DB); err == nil {
		out.Messages, err = mail.Latest(d.DB, d.Scope, l.Limit)
	}
	if err != nil {
		return out, err
	}
	if n := len(out.Messages); l.Follow && n > 0 {
		out.Rev = out.Messages[n-1].Rev
	}
	return out, d.describe(out.Messages...)
}

// describe fills in the messages' bodies, and why those that wait do so.
func (o *Office) describe(messages ...*mail.Message) error {
	agents := map[mail.Box]*team.Agent{}
	for _, m := range messages {
		if m.State.Reached(mail.Read) {
			continue
		}
		box := mail.Box{Scope: m.Scope, Name: m.To}
		a, known := agents[box]
		if !known {
			var err error
			if a, err = team.Get(o.DB, m.Scope, m.To); err != nil {
				return err
			}
			agents[box] = a
		}
		m.Held = o.held(a, m)
	}
	return mail.Fill(o.DB, messages...)
}

// held says why a message is waiting for its agent, which is nil if there is none.
func (o *Office) held(a *team.Agent, m *mail.Message) string {
	if mail.Host(m.To) != "" {
		return o.heldAbroad(m)
	}
	if m.To == team.User || m.State != mail.Queued && m.State != mail.Delivered {
		return ""
	}
	if stopped := o.Stopped(m.Scope); stopped != "" {
		return stopped
	}
	if a == nil {
		return "no agent has this name yet"
	}
	if reason := o.obstacle(a); reason != "" {
		return reason
	}
	switch {
	case m.State == mail.Delivered:
		return ""
	case m.Silent:
		return "silent; it comes with the next turn"
	case a.State == team.Busy:
		return "busy; it comes after the current step"
	}
	return ""
}

// obstacle says what keeps all mail from an agent, switches aside.
func (o *Office) obstacle(a *team.Agent) string {
	if !a.Alive() {
		return "gone; it waits for the next session"
	}
	if barred := o.barred(a); barred != "" {
		return barred
	}
	switch a.State {
	case team.Blocked:
		return dialogOpen
	case team.Limited:
		return "usage limit; it is rung again at " + a.Limit.At.Add(o.limitPause(a)).Format(time.TimeOnly)
	case team.Starting:
		return "starting"
	}
	return a.Held
}

// Status is a scope's team, or with no scope every team. Its JSON is a promise: fields are only ever added.
type Status struct {
	Scope  string            `json:"scope"`
	Armed  bool              `json:"armed"`
	Halt   string            `json:"halt"`
	Agents []AgentStatus     `json:"agents"`
	Halts  map[string]string `json:"halts"`  // every halted scope that is shown
	Unread int               `json:"unread"` // the person's own mail
	You    string            `json:"you"`
}

// AgentStatus is one agent of a Status.
type AgentStatus struct {
	Name    string     `json:"name"`
	Client  string     `json:"client"`
	State   team.State `json:"state"`
	Pane    string     `json:"pane"`
	Lane    string     `json:"lane"`
	Dir     string     `json:"dir"`
	Issue   string     `json:"issue"`
	Unread  int        `json:"unread"`
	Owes    int        `json:"owes"`
	Held    string     `json:"held"`
	Since   mail.Time  `json:"since"`
	Scope   string     `json:"scope"`
	Session string     `json:"session"`
	Stale   int        `json:"stale"`   // of the unread
	Context *int       `json:"context"` // percent in use, or null
	Model   string     `json:"model"`
}

// Status looks at every agent afresh.
func (d *Desk) Status(ctx context.Context, _ struct{}) (Status, error) {
	agents, err := team.List(d.DB, d.Scope)
	for i := 0; i < len(agents) && err == nil; i++ {
		agents[i], err = d.Observe(ctx, agents[i])
	}
	if err != nil {
		return Status{}, err
	}
	return d.Describe(agents)
}

// Describe is Status for agents as they are stored. Those of other hosts follow them.
func (d *Desk) Describe(agents []*team.Agent) (s Status, err error) {
	s = Status{Scope: d.Scope, Armed: d.Home.Armed(), Agents: []AgentStatus{}, Halts: map[string]string{}, You: d.Name()}
	scopes := []team.Scope{{Name: d.Scope}}
	if d.Scope == "" {
		if scopes, err = team.Scopes(d.DB); err != nil {
			return s, err
		}
	}
	for _, scope := range scopes {
		if reason := d.Home.Halted(scope.Name); reason != "" {
			s.Halts[scope.Name] = reason
		}
		count, err := mail.Box{Scope: scope.Name, Name: team.User}.Count(d.DB)
		if err != nil {
			return s, err
		}
		s.Unread += count.Unread()
	}
	s.Halt = s.Halts[d.Scope]
	settings := d.SettingsOnce()
	for _, a := range agents {
		row, err := d.row(a, settings(a.Scope).StaleAfter())
		if err != nil {
			return s, err
		}
		s.Agents = append(s.Agents, row)
	}
	remote, err := RemoteAgents(d.DB, d.Scope)
	s.Agents = append(s.Agents, remote...)
	return s, err
}

// SettingsOnce is Settings for one pass over many agents: it reads each scope's files once.
func (o *Office) SettingsOnce() func(scope string) *config.Config {
	read := map[string]*config.Config{}
	return func(scope string) *config.Config {
		if read[scope] == nil {
			read[scope] = o.Settings(scope)
		}
		return read[scope]
	}
}

func (o *Office) row(a *team.Agent, staleAfter time.Duration) (AgentStatus, error) {
	count, err := Box(a).Count(o.DB)
	if err != nil {
		return AgentStatus{}, err
	}
	owed, err := Box(a).Owed(o.DB)
	use := track.UseOf(o.Home, a.Scope, a.Name, a.Session.ID)
	row := AgentStatus{Name: a.Name, Client: a.Client, State: a.State, Pane: a.Pane.ID, Lane: LaneOf(a), Dir: a.Session.Dir, Issue: lane.Issue(a.Session.Dir),
		Unread: count.Unread(), Owes: len(owed), Since: mail.Time{Time: a.Since}, Scope: a.Scope, Session: a.Session.ID, Context: use.Percent, Model: use.Model}
	if count.Loud+count.Delivered > 0 {
		row.Held = o.obstacle(a)
	}
	if row.Unread > 0 && err == nil {
		row.Stale, err = Box(a).Stale(o.DB, staleAfter)
	}
	return row, err
}

// LaneOf names the lane that an agent works in.
func LaneOf(a *team.Agent) string { return lane.NameAt(a.Session.Dir) }

// LaneDir returns the root of the lane that an agent works in.
func LaneDir(a *team.Agent) string {
	if w, ok := git.Find(a.Session.Dir); ok {
		return w.Root
	}
	return a.Session.Dir
}

// ToldOfLimit reports whether the last word to a request's sender was that its recipient hit a usage limit.
func ToldOfLimit(request *mail.Message) bool { return request.Told == toldLimited }

// OpenThread returns a message's thread, whole. What it holds for the person is then read, if the caller is the person.
func (d *Desk) OpenThread(m *mail.Message) ([]*mail.Message, error) {
	var thread []*mail.Message
	err := d.DB.Write(func(tx store.Q) (err error) {
		thread, err = mail.Thread(tx, m)
		for _, m := range thread {
			if err == nil && d.Person() && team.Same(m.To, team.User) && m.State == mail.Queued {
				err = mail.Move(tx, mail.Read, m)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return thread, d.describe(thread...)
}
