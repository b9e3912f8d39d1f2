// Package overview gathers what `handoff top` and `handoff log` show: the tasks, every agent, how its lane stands, and the mail.
package overview

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
)

const (
	latestMail = 60  // how many messages a board has
	bodyStart  = 200 // how many characters of each body it keeps
)

// Board is all that is known of the teams at one moment. Its JSON is a promise: fields are only ever added.
type Board struct {
	Armed  bool              `json:"armed"`
	Halts  map[string]string `json:"halts"`
	Relay  string            `json:"relay_problem"`
	Unread int               `json:"unread"` // the person's own mail
	Agents []Row             `json:"agents"` // those who need a person come first
	Mail   []*mail.Message   `json:"mail"`   // the latest, newest first, with the start of each body
	// Gates and Untrusted are as in delivery.Status.
	Gates     []lane.RunningCommand `json:"gates"`
	Untrusted []string              `json:"untrusted"`
	Runs      []RunRow              `json:"runs"`
	Tasks     []TaskRow             `json:"tasks"` // those that need a person come first
}

// Row is one agent.
type Row struct {
	delivery.AgentStatus
	Standing
	Asks bool `json:"asks"` // it has written to the person, who has not read or answered

	Record      team.Agent `json:"-"` // only the scope and the name, for an agent on another host
	HintPercent int        `json:"-"` // the context use at which to hand off
}

// The ranks of a row, from the most urgent.
const (
	rankBlocked = iota
	rankAsks
	rankLimited
	rankStaleMail
	rankGoneWithWork
	rankWell
	rankGone
)

func (r Row) rank() int {
	switch {
	case r.State == team.Blocked:
		return rankBlocked
	case r.Asks:
		return rankAsks
	case r.State == team.Limited:
		return rankLimited
	case r.Stale > 0:
		return rankStaleMail
	case r.IsGoneWithWork():
		return rankGoneWithWork
	case r.State != team.Gone:
		return rankWell
	}
	return rankGone
}

// NeedsPerson reports whether the agent cannot get on without a person.
func (r Row) NeedsPerson() bool {
	if r.rank() == rankLimited && r.Record.Session.Duty.Task != "" {
		return delivery.NeedsPolling(&r.Record) // Unless it shows a dialog, the run hands its task on or waits for the reset.
	}
	return r.rank() < rankWell
}

// IsGoneWithWork reports whether the agent has no session while mail or requests wait for it.
func (r Row) IsGoneWithWork() bool { return r.State == team.Gone && r.Unread+r.Owes > 0 }

// reader reads one board after another, and keeps what is costly to read again.
type reader struct {
	request *delivery.Request
	agents  []*team.Agent // as of the last board
	lanes   laneSurvey
	mailRev int64
	mail    []*mail.Message
}

// Read looks afresh at every agent and lane of the request's scope or, if it has none, of all scopes.
func Read(ctx context.Context, request *delivery.Request) (Board, error) {
	// Status brings every agent's stored state up to date.
	if _, err := request.Status(ctx, struct{}{}); err != nil {
		return Board{}, err
	}
	agents, err := team.List(request.DB, request.Scope)
	if err != nil {
		return Board{}, fmt.Errorf("list the agents: %w", err)
	}
	r := &reader{request: request}
	for root := range fingerprints(agents, request.Now()) {
		r.lanes.measure(ctx, request.Home, root)
	}
	return r.read()
}

func (r *reader) read() (Board, error) {
	agents, err := team.List(r.request.DB, r.request.Scope)
	if err != nil {
		return Board{}, fmt.Errorf("list the agents: %w", err)
	}
	r.agents = agents
	status, err := r.request.Describe(agents)
	if err != nil {
		return Board{}, err
	}
	link, err := team.GetLink(r.request.DB)
	if err != nil {
		return Board{}, fmt.Errorf("read the relay's state: %w", err)
	}
	rows, err := r.rows(status.Agents)
	if err != nil {
		return Board{}, err
	}
	if err := r.refreshMail(); err != nil {
		return Board{}, err
	}
	runs, tasks, err := r.tasks()
	if err != nil {
		return Board{}, err
	}
	return Board{
		Armed: status.Armed, Halts: status.Halts, Relay: link.Problem, Unread: status.Unread,
		Agents: rows, Mail: r.mail, Gates: status.Gates, Untrusted: status.Untrusted, Runs: runs, Tasks: tasks,
	}, nil
}

// rows makes a row of each status. The statuses begin with those of r.agents, and go on with the agents of other hosts.
func (r *reader) rows(statuses []delivery.AgentStatus) ([]Row, error) {
	settings := r.request.SettingsOnce()
	forPerson := map[string][]*mail.Message{}
	rows := []Row{}
	for i, a := range statuses {
		if _, known := forPerson[a.Scope]; !known {
			waiting, err := r.waitingForPerson(a.Scope)
			if err != nil {
				return nil, err
			}
			forPerson[a.Scope] = waiting
		}
		row := Row{
			AgentStatus: a,
			Asks:        slices.ContainsFunc(forPerson[a.Scope], func(m *mail.Message) bool { return team.Same(m.From, a.Name) && !m.Silent }),
			Record:      team.Agent{Scope: a.Scope, Name: a.Name},
			HintPercent: settings(a.Scope).StatusLine.HintPercent,
		}
		if i < len(r.agents) {
			row.Record, row.Standing = *r.agents[i], r.lanes.standing(a.Dir)
		}
		if row.Conflicts == nil {
			row.Conflicts = map[string][]string{}
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(x, y Row) int { return cmp.Compare(x.rank(), y.rank()) })
	return rows, nil
}

// waitingForPerson returns the mail of a scope that the person has not read, or owes an answer to.
func (r *reader) waitingForPerson(scope string) ([]*mail.Message, error) {
	box := mail.Box{Scope: scope, Name: team.User}
	unread, err := box.In(r.request.DB, mail.Queued, latestMail)
	if err != nil {
		return nil, fmt.Errorf("read the person's mail: %w", err)
	}
	owed, err := box.Owed(r.request.DB)
	if err != nil {
		return nil, fmt.Errorf("read what the person owes: %w", err)
	}
	return append(unread, owed...), nil
}

// refreshMail reads the bodies only when mail has changed, since each may be a megabyte.
func (r *reader) refreshMail() error {
	rev, err := mail.Rev(r.request.DB)
	if err != nil {
		return fmt.Errorf("look for changes of mail: %w", err)
	}
	if rev == r.mailRev && r.mail != nil {
		return nil
	}
	messages, err := r.request.FindMail(mail.Filter{Scope: r.request.Scope}, latestMail)
	if err != nil {
		return err
	}
	for _, m := range messages {
		m.Body = m.Gist(bodyStart)
		m.Held = "" // The reason would go out of date unnoticed, and the agent's row has it.
	}
	slices.Reverse(messages)
	r.mailRev, r.mail = rev, messages
	return nil
}
