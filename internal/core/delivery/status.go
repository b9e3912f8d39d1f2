package delivery

import (
	"context"
	"fmt"
	"time"

	"handoff/internal/core/activity"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/store"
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
	// Runs has a sentence for each scope whose run of tasks is held, stalled or cut off.
	Runs []string `json:"runs"`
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
	return Status{
		Armed: true, Agents: []AgentStatus{}, Halts: map[string]string{},
		Asked: []OpenQuestion{}, Gates: []lane.RunningCommand{}, Untrusted: []string{}, Runs: []string{},
	}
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
func (r *Request) Status(ctx context.Context, _ struct{}) (Status, error) {
	agents, err := team.List(r.DB, r.Scope)
	if err != nil {
		return Status{}, fmt.Errorf("list the agents: %w", err)
	}
	for i, a := range agents {
		if agents[i], err = r.Observe(ctx, a); err != nil {
			return Status{}, err
		}
	}
	return r.Describe(agents)
}

// Describe is Status for agents as they are stored. Those of other hosts follow them.
func (r *Request) Describe(agents []*team.Agent) (Status, error) {
	status := EmptyStatus()
	status.Scope, status.Armed, status.You = r.Scope, r.Home.Armed(), r.Name()
	scopes, err := r.ShownScopes()
	if err != nil {
		return status, fmt.Errorf("list the scopes: %w", err)
	}
	for _, scope := range scopes {
		if err := r.addScope(&status, scope); err != nil {
			return status, fmt.Errorf("describe scope %s: %w", scope.Name, err)
		}
	}
	status.Gates = r.gatesOf(scopes, agents)
	status.Halt = status.Halts[r.Scope]
	settings := r.SettingsOnce()
	for _, a := range agents {
		row, err := r.agentStatus(a, settings(a.Scope).StaleAfter())
		if err != nil {
			return status, fmt.Errorf("describe agent %s: %w", a.Name, err)
		}
		status.Agents = append(status.Agents, row)
	}
	remote, err := RemoteAgents(r.DB, r.Scope)
	if err != nil {
		return status, err
	}
	status.Agents = append(status.Agents, remote...)
	return status, nil
}

// addScope adds a scope's halt, the person's mail in it, what holds its run and its commands that wait for trust.
func (s *Service) addScope(status *Status, scope team.Scope) error {
	if reason := s.Home.Halted(scope.Name); reason != "" {
		status.Halts[scope.Name] = reason
	}
	persons := mail.Box{Scope: scope.Name, Name: team.User}
	count, err := persons.Count(s.DB)
	if err != nil {
		return err
	}
	status.Unread += count.Unread()
	asked, err := openQuestions(s.DB, persons)
	if err != nil {
		return err
	}
	status.Asked = append(status.Asked, asked...)
	run, err := task.LastRun(s.DB, scope.Name)
	if err != nil {
		return err
	}
	if trouble := run.Trouble(); trouble.Text != "" {
		status.Runs = append(status.Runs, "In "+scope.Name+", "+trouble.String())
	}
	if scope.Root == "" {
		return nil
	}
	if _, untrusted := lane.UntrustedCommand(s.Home, scope.Root); untrusted != "" {
		status.Untrusted = append(status.Untrusted, untrusted)
	}
	return nil
}

// ShownScopes returns the request's scope, or all if it has none.
func (r *Request) ShownScopes() ([]team.Scope, error) {
	if r.Scope == "" {
		return team.Scopes(r.DB)
	}
	scope, err := team.GetScope(r.DB, r.Scope)
	scope.Name = r.Scope
	return []team.Scope{scope}, err
}

func openQuestions(q store.Q, box mail.Box) ([]OpenQuestion, error) {
	owed, err := box.Owed(q)
	if err != nil {
		return nil, err
	}
	var asked []OpenQuestion
	for _, m := range owed {
		preview, err := mail.Preview(q, m)
		if err != nil {
			return nil, err
		}
		asked = append(asked, OpenQuestion{ID: m.ID, Scope: m.Scope, From: m.From, Type: m.Type, Summary: plain.Line(preview, 100)})
	}
	return asked, nil
}

func (r *Request) agentStatus(a *team.Agent, staleAfter time.Duration) (AgentStatus, error) {
	count, err := Box(a).Count(r.DB)
	if err != nil {
		return AgentStatus{}, err
	}
	owed, err := Box(a).CountOwed(r.DB)
	if err != nil {
		return AgentStatus{}, err
	}
	use := activity.ContextUseOf(r.Home, a.Scope, a.Name, a.Session.ID)
	row := AgentStatus{
		Scope: a.Scope, Name: a.Name, Client: a.Client, Session: a.Session.ID, Pane: a.Pane.ID,
		State: a.State, Since: mail.Time{Time: a.Since}, Job: a.Session.HasJob && a.State == team.Idle,
		Lane: lane.NameAt(r.Env, a.Session.Dir), Dir: a.Session.Dir, Issue: lane.Issue(a.Session.Dir),
		Unread: count.Unread(), Owes: owed, Stall: r.Stall(a, r.Scope).Text,
		Context: use.Percent, Model: use.Model,
	}
	if count.Waking+count.Delivered > 0 || a.Ring.Pasted != nil {
		row.Held = r.obstacle(a, r.Scope)
	}
	if row.Unread == 0 {
		return row, nil
	}
	row.Stale, err = Box(a).Stale(r.DB, staleAfter, r.Now())
	return row, err
}

// LaneDir returns the root of the lane that an agent works in.
func LaneDir(a *team.Agent) string {
	if w, ok := git.Find(a.Session.Dir); ok {
		return w.Root
	}
	return a.Session.Dir
}
