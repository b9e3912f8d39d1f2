package delivery

import (
	"context"
	"time"

	"handoff/internal/core/activity"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
)

// Status is a scope's team, or with no scope every team. Its JSON is a promise: fields are only ever added.
type Status struct {
	Scope  string            `json:"scope"`
	Armed  bool              `json:"armed"`
	Halt   string            `json:"halt"`
	Agents []AgentStatus     `json:"agents"`
	Halts  map[string]string `json:"halts"`  // every halted scope that is shown
	Unread int               `json:"unread"` // the person's own mail
	You    string            `json:"you"`
	// Asked is what the person owes an answer to, whether or not they have read it.
	Asked []OpenQuestion `json:"asked"`
	// Gates lists the gates and set-up commands that are under way.
	Gates []lane.RunningCommand `json:"gates"`
	// Untrusted has a sentence for each scope whose gate or set-up command waits for `handoff trust`.
	Untrusted []string `json:"untrusted"`
}

// OpenQuestion is a task or question that awaits the person's answer.
type OpenQuestion struct {
	ID      string `json:"id"`
	Scope   string `json:"scope"`
	From    string `json:"from"`
	Type    string `json:"type"`
	Summary string `json:"summary"`
}

// EmptyStatus is the Status of a user who has no team.
func EmptyStatus() Status {
	return Status{Armed: true, Agents: []AgentStatus{}, Halts: map[string]string{}, Asked: []OpenQuestion{}, Gates: []lane.RunningCommand{}, Untrusted: []string{}}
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
	Stall   string     `json:"stall"` // what a person must mend before it can work, with or without mail
	Since   mail.Time  `json:"since"`
	Scope   string     `json:"scope"`
	Session string     `json:"session"`
	Stale   int        `json:"stale"`   // of the unread
	Context *int       `json:"context"` // percent in use, or null
	Model   string     `json:"model"`
	Job     bool       `json:"job"` // it waits for a prompt, and a command of its own runs in the background
}

// Status looks at every agent afresh.
func (d *Request) Status(ctx context.Context, _ struct{}) (Status, error) {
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
func (d *Request) Describe(agents []*team.Agent) (s Status, err error) {
	s = EmptyStatus()
	s.Scope, s.Armed, s.You = d.Scope, d.Home.Armed(), d.Name()
	scopes, err := d.shownScopes()
	if err != nil {
		return s, err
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
		asked, err := d.askedOfPerson(scope.Name)
		if err != nil {
			return s, err
		}
		s.Asked = append(s.Asked, asked...)
		if scope.Root != "" {
			if _, untrusted := lane.UntrustedCommand(d.Home, scope.Root); untrusted != "" {
				s.Untrusted = append(s.Untrusted, untrusted)
			}
		}
	}
	s.Gates = d.gatesOf(scopes, agents)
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

// shownScopes returns the desk's scope, or all if it has none.
func (d *Request) shownScopes() ([]team.Scope, error) {
	if d.Scope == "" {
		return team.Scopes(d.DB)
	}
	scope, err := team.GetScope(d.DB, d.Scope)
	scope.Name = d.Scope
	return []team.Scope{scope}, err
}

func (o *Service) askedOfPerson(scope string) (asked []OpenQuestion, err error) {
	owed, err := mail.Box{Scope: scope, Name: team.User}.Owed(o.DB)
	if err != nil {
		return nil, err
	}
	for _, m := range owed {
		start, err := mail.Preview(o.DB, m)
		if err != nil {
			return nil, err
		}
		asked = append(asked, OpenQuestion{ID: m.ID, Scope: m.Scope, From: m.From, Type: m.Type, Summary: plain.Line(start, 100)})
	}
	return asked, nil
}

func (d *Request) row(a *team.Agent, staleAfter time.Duration) (AgentStatus, error) {
	count, err := Box(a).Count(d.DB)
	if err != nil {
		return AgentStatus{}, err
	}
	owed, err := Box(a).Owed(d.DB)
	use := activity.ContextUseOf(d.Home, a.Scope, a.Name, a.Session.ID)
	row := AgentStatus{Name: a.Name, Client: a.Client, State: a.State, Pane: a.Pane.ID, Lane: LaneOf(a), Dir: a.Session.Dir, Issue: lane.Issue(a.Session.Dir),
		Unread: count.Unread(), Owes: len(owed), Since: mail.Time{Time: a.Since}, Scope: a.Scope, Session: a.Session.ID, Context: use.Percent, Model: use.Model}
	row.Stall = d.Stall(a, d.Scope).Text
	row.Job = a.Session.HasJob && a.State == team.Idle
	if count.Waking+count.Delivered > 0 || a.Ring.Pasted != nil {
		row.Held = d.obstacleFor(a, d.Scope)
	}
	if row.Unread > 0 && err == nil {
		row.Stale, err = Box(a).Stale(d.DB, staleAfter, time.Now())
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
