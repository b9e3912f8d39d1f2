// Package dashboard is `handoff top`: every team on one screen.
package dashboard

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/watch"
)

const (
	latestMail    = 60
	previewLength = 200 // the characters of a body that a list keeps

	breath      = 150 * time.Millisecond // between two readings, however much happens
	patrolEvery = time.Second
	// rereadEvery catches what no event tells of: mail that goes stale, or a file edited by hand.
	rereadEvery = 10 * time.Second
)

// Board is all that top knows at one moment.
type Board struct {
	Armed  bool              `json:"armed"`
	Halts  map[string]string `json:"halts"`
	Relay  string            `json:"relay_problem"`
	Unread int               `json:"unread"` // the person's own mail
	Agents []Row             `json:"agents"` // those who need a person first
	Mail   []*mail.Message   `json:"mail"`   // the latest, newest first, with the start of each body
	// Gates and Untrusted are as in delivery.Status.
	Gates     []lane.RunningCommand `json:"gates"`
	Untrusted []string              `json:"untrusted"`
}

// Row is one agent.
type Row struct {
	delivery.AgentStatus
	Standing
	Asks bool `json:"asks"` // it has written to the person, who has not read or answered

	agent team.Agent
	hint  int // the context use at which to hand off
}

// need ranks how much a row needs a person; from calm on, it does not.
func (r Row) need() int {
	return slices.Index([]bool{r.State == team.Blocked, r.Asks, r.State == team.Limited, r.Stale > 0,
		r.State == team.Gone && r.Unread+r.Owes > 0, r.State != team.Gone, true}, true)
}

const calm = 5

// reader reads boards.
type reader struct {
	desk   *delivery.Request
	agents []*team.Agent
	patrol delivery.Poller
	survey survey
	rev    int64
	mail   []*mail.Message
}

// Once looks at every agent and lane afresh.
func Once(ctx context.Context, d *delivery.Request) (Board, error) {
	r := &reader{desk: d}
	_, err := d.Status(ctx, struct{}{})
	if err == nil {
		r.agents, err = team.List(d.DB, d.Scope)
	}
	if err != nil {
		return Board{}, err
	}
	for root := range repositories(r.agents) {
		r.survey.measure(ctx, d.Home, root)
	}
	return r.read(ctx)
}

// followBoard reads a board after every change, until ctx ends.
func followBoard(ctx context.Context, d *delivery.Request, show func(Board, error)) {
	changes := watch.On(ctx, d.Home.Events(), d.Home.Drop)
	r := &reader{desk: d}
	var last time.Time
	for changed := true; ctx.Err() == nil; {
		if changed || time.Since(last) > rereadEvery {
			last = time.Now()
			show(r.read(ctx))
			r.survey.refresh(ctx, d.Home, r.agents, changes.Signal)
		}
		_ = watch.Pause(ctx, max(breath, 4*min(time.Since(last), breath)))
		select {
		case <-ctx.Done():
		case <-changes.C:
			changed = true
		case <-time.After(patrolEvery - breath):
			changed = false
		}
		// What a look finds is stored, and comes back as a change. An agent that cannot be looked at stays as it was.
		_ = r.patrol.Poll(ctx, d.Service, r.agents, 1, r.lookEvery)
	}
}

// lookEvery spreads the looks at resting agents so thinly that a large team costs no more than a small one.
func (r *reader) lookEvery(a *team.Agent) time.Duration {
	if delivery.NeedsPolling(a) {
		return patrolEvery
	}
	return time.Duration(2+2*len(r.agents)) * patrolEvery
}

func (r *reader) read(ctx context.Context) (Board, error) {
	agents, err := team.List(r.desk.DB, r.desk.Scope)
	if err != nil {
		return Board{}, err
	}
	r.agents = agents
	status, err := r.desk.Describe(agents)
	if err != nil {
		return Board{}, err
	}
	link, err := team.GetLink(r.desk.DB)
	b := Board{Armed: status.Armed, Relay: link.Problem, Halts: status.Halts, Unread: status.Unread, Agents: []Row{},
		Gates: status.Gates, Untrusted: status.Untrusted}
	settings, askers := r.desk.SettingsOnce(), map[string][]*mail.Message{}
	for i, a := range status.Agents {
		if _, known := askers[a.Scope]; !known {
			box := mail.Box{Scope: a.Scope, Name: team.User}
			unread, unreadErr := box.In(r.desk.DB, mail.Queued, latestMail)
			owed, owedErr := box.Owed(r.desk.DB)
			askers[a.Scope], err = append(unread, owed...), errors.Join(err, unreadErr, owedErr)
		}
		row := Row{AgentStatus: a, agent: team.Agent{Scope: a.Scope, Name: a.Name}, hint: settings(a.Scope).StatusLine.HintPercent,
			Asks: slices.ContainsFunc(askers[a.Scope], func(m *mail.Message) bool { return team.Same(m.From, a.Name) && !m.Silent })}
		if i < len(agents) {
			row.agent, row.Standing = *agents[i], r.survey.standing(a.Dir)
		}
		if row.Conflicts == nil {
			row.Conflicts = map[string][]string{}
		}
		b.Agents = append(b.Agents, row)
	}
	slices.SortStableFunc(b.Agents, func(x, y Row) int { return cmp.Compare(x.need(), y.need()) })
	err = errors.Join(err, r.readMail(ctx))
	b.Mail = r.mail
	return b, err
}

// readMail reads the bodies only when mail has changed, since each may be a megabyte.
func (r *reader) readMail(ctx context.Context) error {
	if rev, err := mail.Rev(r.desk.DB); err != nil || rev == r.rev && r.mail != nil {
		return err
	}
	got, err := r.desk.Log(ctx, delivery.LogOptions{Limit: latestMail})
	if err != nil {
		return err
	}
	for _, m := range got.Messages {
		// The reason would go out of date unnoticed; the agent's row has it.
		m.Body, m.Held = plain.Line(m.Body, previewLength), ""
	}
	slices.Reverse(got.Messages)
	r.rev, r.mail = got.Rev, got.Messages
	return nil
}
