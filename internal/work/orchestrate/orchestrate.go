// Package orchestrate joins lanes to the agents that work in them: it hands out tasks, lands their work, and tells them of it.
package orchestrate

import (
	"context"
	"io"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/storage/store"
)

// Work is a repository's lanes as one caller sees them.
type Work struct {
	Request *delivery.Request
	Lanes   *lane.Repo
	// Output gets what the gate prints. With none, a failure holds the end of it.
	Output io.Writer

	restricted bool
}

// Open works on the repository at dir or, if there is none or dir is empty, on that of the desk's scope.
func Open(ctx context.Context, d *delivery.Request, dir string) (*Work, error) {
	if _, inGit := git.Find(dir); dir == "" || !inGit {
		if scope, _ := team.GetScope(d.DB, d.Scope); scope.Root != "" {
			dir = scope.Root
		}
	}
	lanes, err := lane.Open(ctx, d.Home, dir)
	return &Work{Request: d, Lanes: lanes}, err
}

// OpenRestricted is Open for an agent's request that no person has approved. It starts from the agent's own lane, and git runs no hooks.
func OpenRestricted(ctx context.Context, d *delivery.Request) (*Work, error) {
	if d.Agent == nil {
		return nil, fault.Refuse("only an agent of the team has a lane").WithHint("take a name with `handoff claim NAME`")
	}
	lanes, err := lane.Open(ctx, d.Home, d.Agent.Session.Dir)
	if err != nil {
		return nil, err
	}
	lanes.Restrict()
	return &Work{Request: d, Lanes: lanes, restricted: true}, nil
}

// checkMayLand refuses to change other lanes for a sandbox, unless the user allows that.
func (w *Work) checkMayLand(command string) error {
	if !w.restricted || w.Lanes.Settings.GateAllowed() {
		return nil
	}
	return fault.Refuse("%s changes files outside your sandbox, and the user has not allowed that", command).
		WithHint(`ask to run it outside the sandbox; or the user can put "allow_gate": true in ~/.handoffrc`)
}

// agentsIn returns the agents of every scope that work in the lane.
func (w *Work) agentsIn(l lane.Lane) ([]*team.Agent, error) {
	agents, err := team.List(w.Request.DB, "")
	return slices.DeleteFunc(agents, func(a *team.Agent) bool { return a.Session.Dir == "" || delivery.LaneDir(a) != l.Dir }), err
}

func (w *Work) isCaller(a *team.Agent) bool {
	return w.Request.Agent != nil && w.Request.Agent.Key() == a.Key()
}

// notifyAgents leaves the lane's agents a notice for their next turn. Waking them would cost a turn each, and make the next sync find them busy.
func (w *Work) notifyAgents(l lane.Lane, issue, text string) (told []string, err error) {
	agents, err := w.agentsIn(l)
	if agents = slices.DeleteFunc(agents, w.isCaller); err != nil || len(agents) == 0 {
		return nil, err
	}
	err = w.Request.DB.Write(func(tx store.Q) error {
		for _, a := range agents {
			m := &mail.Message{Scope: a.Scope, To: a.Name, From: team.System, Type: mail.TypeNotice, Ref: issue, Body: text, Silent: true, Hops: 1}
			if _, err := mail.Add(tx, m); err != nil {
				return err
			}
			told = append(told, a.Address(w.Request.Scope))
		}
		return nil
	})
	return told, err
}

// Row is a lane in a list.
type Row struct {
	lane.Lane
	Agents []string `json:"agents"`
	Issue  string   `json:"issue"`
	Ahead  int      `json:"ahead"`
	Behind int      `json:"behind"`
	Dirty  int      `json:"dirty"` // uncommitted files
}

// ListResult is the lanes, and what could not be read.
type ListResult struct {
	Rows     []Row
	Problems []string
}

// List describes every lane, those that only LANES.md has included.
func (w *Work) List(ctx context.Context, _ struct{}) (out ListResult, err error) {
	base, err := w.Lanes.Integration(ctx)
	if err != nil {
		return out, err
	}
	out.Problems = append(w.Lanes.Warnings(), w.Lanes.LanesFile.Problems...)
	for _, l := range slices.Concat(w.Lanes.Lanes, w.Lanes.WithoutWorktree()) {
		row := Row{Lane: l, Agents: []string{}}
		agents, err := w.agentsIn(l)
		if err != nil {
			return out, err
		}
		for _, a := range agents {
			row.Agents = append(row.Agents, a.Address(w.Request.Scope))
		}
		out.Rows = append(out.Rows, row)
	}
	failures := make([]error, len(w.Lanes.Lanes))
	err = lane.InParallel(len(failures), func(i int) error {
		row := &out.Rows[i]
		row.Ahead, row.Behind, _ = w.Lanes.Distance(ctx, row.Head, base.Commit) // a branch without a commit has none
		changes, err := w.Lanes.Changes(ctx, row.Lane)
		row.Issue, row.Dirty, failures[i] = row.Lane.Issue(), len(changes.Work), err
		return ctx.Err()
	})
	for _, failure := range failures {
		if failure != nil {
			out.Problems = append(out.Problems, failure.Error())
		}
	}
	return out, err
}

// find returns the lane with this name, else that of the agent with this name.
func (w *Work) find(name string) (lane.Lane, error) {
	l, err := w.Lanes.Find(name)
	if a, _ := team.Get(w.Request.DB, w.Request.Scope, name); err != nil && a != nil {
		if l, ok := w.Lanes.At(a.Session.Dir); ok {
			return l, nil
		}
	}
	return l, err
}

// IssueMark is the issue of a lane.
type IssueMark struct {
	Lane  string `json:"lane"`
	Issue string `json:"issue"`
}

// IssueOptions sets or clears a lane's issue, or with neither reads it.
type IssueOptions struct {
	IssueMark
	Clear bool
}

// Issue returns the lane's mark as it then is.
func (w *Work) Issue(_ context.Context, m IssueOptions) (IssueMark, error) {
	l, err := w.find(m.Lane)
	if err == nil {
		err = w.Lanes.CheckPresent(l)
	}
	if err == nil && (m.Issue != "" || m.Clear) {
		err = lane.SetIssue(l.Dir, m.Issue)
		w.Request.Home.Announce()
	}
	return IssueMark{l.Name, l.Issue()}, err
}
