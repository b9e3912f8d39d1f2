// Package orchestrate is the work of the commands on lanes. It joins the lanes of core/lane to the agents in them:
// it hands out tasks, lands their work, tells them of it, and narrows what a sandboxed agent may do.
package orchestrate

import (
	"context"
	"fmt"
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

// Local is what a caller adds to a command that runs in its own process. It does not travel through the spool.
type Local struct {
	// ScopeNamed aims the command at the repository of the scope, and not at the caller's directory.
	ScopeNamed bool
	// Output gets what the gate and the set-up print. If it is nil, a failure holds the end of that.
	Output io.Writer
	// WaitOutput, if set, is told why the command has to wait.
	WaitOutput io.Writer
	// Warn, if set, gets the warnings that arise on the way, also when the command fails.
	Warn func(warnings []string)
}

func (l Local) warn(warnings []string) {
	if l.Warn != nil {
		l.Warn(warnings)
	}
}

// work is a repository's lanes and the team, as one caller sees them.
type work struct {
	request *delivery.Request
	repo    *lane.Repo
	local   Local
}

// open is for a command that needs the team. It works on the caller's repository or, outside any, on that of the scope.
// The caller defers close.
func open(ctx context.Context, r *delivery.Request, local Local) (*work, error) {
	if r.Sandboxed {
		return openRestricted(ctx, r)
	}
	dir := r.Dir
	if _, inGit := git.Find(dir); local.ScopeNamed || !inGit {
		if scope, _ := team.GetScope(r.DB, r.Scope); scope.Root != "" {
			dir = scope.Root
		}
	}
	repo, err := lane.Open(ctx, r.Home, dir)
	if err != nil {
		return nil, err
	}
	repo.WaitOutput = local.WaitOutput
	return &work{request: r, repo: repo, local: local}, nil
}

// openRestricted is open for a sandbox's request, which no person has approved.
// It starts from the agent's own lane, and git runs no hooks.
func openRestricted(ctx context.Context, r *delivery.Request) (*work, error) {
	if r.Agent == nil {
		return nil, fault.Refuse("only an agent of the team has a lane").WithHint("take a name with `handoff claim NAME`")
	}
	repo, err := lane.Open(ctx, r.Home, r.Agent.Session.Dir)
	if err != nil {
		return nil, err
	}
	repo.Restrict()
	return &work{request: r, repo: repo}, nil
}

// close passes on the notices that no result has taken.
func (w *work) close() { w.local.warn(w.repo.TakeNotices()) }

// find returns the lane with this name, else that of the agent with this name.
func (w *work) find(name string) (lane.Lane, error) {
	l, notFound := w.repo.Find(name)
	if notFound == nil {
		return l, nil
	}
	if a, _ := team.Get(w.request.DB, w.request.Scope, name); a != nil {
		if l, ok := w.repo.At(a.Session.Dir); ok {
			return l, nil
		}
	}
	return lane.Lane{}, notFound
}

// agentsIn returns the agents of every scope that work in the lane.
func (w *work) agentsIn(l lane.Lane) ([]*team.Agent, error) {
	agents, err := team.List(w.request.DB, "")
	if err != nil {
		return nil, fmt.Errorf("list the agents: %w", err)
	}
	return slices.DeleteFunc(agents, func(a *team.Agent) bool { return a.Session.Dir == "" || delivery.LaneDir(a) != l.Dir }), nil
}

// othersIn is agentsIn without the caller.
func (w *work) othersIn(l lane.Lane) ([]*team.Agent, error) {
	agents, err := w.agentsIn(l)
	caller := w.request.Agent
	return slices.DeleteFunc(agents, func(a *team.Agent) bool { return caller != nil && caller.Key() == a.Key() }), err
}

// notifyAgents leaves the lane's other agents a notice for their next turn, and returns their addresses.
// Waking them would cost a turn each, and make the next sync find them busy.
func (w *work) notifyAgents(l lane.Lane, issue, text string) ([]string, error) {
	agents, err := w.othersIn(l)
	if err != nil {
		return nil, err
	}
	told := []string{}
	if len(agents) == 0 {
		return told, nil
	}
	err = w.request.DB.Write(func(tx store.Q) error {
		for _, a := range agents {
			notice := &mail.Message{
				Scope: a.Scope, To: a.Name, From: team.System, Type: mail.TypeNotice, Ref: issue, Body: text, Silent: true, Hops: 1,
			}
			if _, err := mail.Add(tx, notice); err != nil {
				return fmt.Errorf("tell %s: %w", a.Name, err)
			}
			told = append(told, a.Address(w.request.Scope))
		}
		return nil
	})
	return told, err
}
