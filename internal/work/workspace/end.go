package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/store"
	"handoff/internal/terminal/terminals"
)

// EndResult is what end did.
type EndResult struct {
	Scope  string             `json:"scope"`
	Agents []string           `json:"agents"` // all that were ended
	Closed []lane.CloseResult `json:"closed"`
	Kept   []KeptLane         `json:"kept"`
}

// KeptLane is a lane that end has left as it is.
type KeptLane struct {
	Lane   string   `json:"lane"`
	Dir    string   `json:"dir"`
	Reason string   `json:"reason"`
	Agents []string `json:"agents"` // whom restore can bring back to it
}

// End ends all of a scope's agents if agreed says so, and closes their panes and their finished lanes.
// It forgets the agents, but for those whose lane holds unfinished work. agreed is told who is in the middle of a turn.
func End(ctx context.Context, d *delivery.Request, agreed func(agents, working []string) error) (EndResult, error) {
	out := EndResult{Scope: d.Scope, Agents: []string{}, Closed: []lane.CloseResult{}, Kept: []KeptLane{}}
	if err := d.RequireScope(); err != nil {
		return out, err
	}
	leavers, err := findLeavers(ctx, d)
	if err != nil {
		return out, err
	}
	var names, working []string
	for _, l := range leavers {
		names = append(names, l.Name)
		if l.inTurn() {
			working = append(working, l.Name)
		}
	}
	if err := agreed(names, working); err != nil {
		return out, err
	}
	lock, err := lockPanes(d.Service, d.Scope)
	if err != nil {
		return out, err
	}
	defer lock.Close()
	// The person may have taken long to answer, and used a pane meanwhile.
	if leavers, err = findLeavers(ctx, d); err != nil {
		return out, err
	}
	scope, err := team.GetScope(d.DB, d.Scope)
	if err != nil {
		return out, err
	}
	set, lanes, err := lanesOf(ctx, d.Service, scope, leavers)
	if err != nil {
		return out, err
	}
	for _, l := range leavers {
		if err := l.stop(ctx, d.Service); err != nil {
			return out, err
		}
		out.Agents = append(out.Agents, l.Name)
	}
	if err := closeControl(ctx, d.Service, scope); err != nil {
		return out, err
	}
	for _, l := range lanes {
		out.close(ctx, set, l)
	}
	if err := ctx.Err(); err != nil {
		return out, err
	}
	return out, out.forgetFinished(d.Service, leavers)
}

func findLeavers(ctx context.Context, d *delivery.Request) (leavers []leaver, err error) {
	agents, err := team.List(d.DB, d.Scope)
	if err != nil {
		return nil, err
	}
	if len(agents) == 0 {
		return nil, fault.Refuse("scope %s has no agents", d.Scope).Coded("E403").WithHint("see its lanes with `handoff lane list`, and close one with `handoff lane close NAME`")
	}
	if d.Agent != nil && team.Same(d.Agent.Scope, d.Scope) {
		return nil, fault.Refuse("%s cannot end its own team", d.Agent.Name).WithHint("ask the user to run `handoff end`")
	}
	for _, a := range agents {
		l, err := findLeaver(ctx, d, a.Name)
		if err != nil {
			return nil, err
		}
		leavers = append(leavers, l)
	}
	return leavers, nil
}

// teamLane is a lane in which some of the team work.
type teamLane struct {
	lane.Lane
	agents    []string
	notOurs   string      // why it is not the team's to close, if it is not
	strangers []proc.Info // what runs there and does not end with the team
}

// lanesOf returns the lanes that the agents work in. As for remove, only one that is named after an agent is the team's own.
func lanesOf(ctx context.Context, o *delivery.Service, scope team.Scope, leavers []leaver) (set *lane.Repo, lanes []teamLane, err error) {
	if _, inGit := git.Find(scope.Root); scope.Root == "" || !inGit {
		return nil, nil, nil
	}
	if set, err = lane.Open(ctx, o.Home, scope.Root); err != nil {
		return nil, nil, err
	}
	everyone, err := team.List(o.DB, "")
	if err != nil {
		return nil, nil, err
	}
	for _, l := range set.Lanes {
		if files.Same(l.Dir, set.Root) {
			continue
		}
		used := teamLane{Lane: l, agents: []string{}}
		if !slices.ContainsFunc(leavers, func(a leaver) bool { return team.Same(a.Name, l.Name) }) {
			used.notOurs = "it is not named after one of the agents, so close it yourself with `handoff lane close " + l.Name + "`"
		}
		for _, a := range everyone {
			switch {
			case a.Session.Dir == "" || !files.Within(l.Dir, a.Session.Dir):
			case team.Same(a.Scope, scope.Name):
				used.agents = append(used.agents, a.Name)
			default:
				used.notOurs = a.Address("") + " works there"
			}
		}
		if len(used.agents) == 0 {
			continue
		}
		running, _ := proc.WorkingIn(ctx, l.Dir) // Close says so if they cannot be told
		used.strangers = slices.DeleteFunc(running, func(p proc.Info) bool {
			return slices.ContainsFunc(leavers, func(a leaver) bool { return a.takesAlong(p) })
		})
		lanes = append(lanes, used)
	}
	return set, lanes, nil
}

// close closes a lane, or notes why it is kept.
func (e *EndResult) close(ctx context.Context, set *lane.Repo, l teamLane) {
	if l.notOurs != "" {
		e.Kept = append(e.Kept, KeptLane{Lane: l.Name, Dir: l.Dir, Reason: "the lane " + l.Name + " is kept: " + l.notOurs, Agents: []string{}})
		return
	}
	outwaitRest(ctx, l.Dir, l.strangers)
	closed, err := set.Close(ctx, l.Name, lane.CloseOptions{})
	if err != nil {
		e.Kept = append(e.Kept, KeptLane{Lane: l.Name, Dir: l.Dir, Reason: err.Error(), Agents: l.agents})
		return
	}
	e.Closed = append(e.Closed, closed)
}

// forgetFinished forgets the agents that no kept lane needs. Our notices to them, such as that a teammate has exited,
// would only mislead the next agents of their names.
func (e *EndResult) forgetFinished(o *delivery.Service, leavers []leaver) error {
	for _, l := range leavers {
		if slices.ContainsFunc(e.Kept, func(kept KeptLane) bool { return slices.Contains(kept.Agents, l.Name) }) {
			continue
		}
		err := o.DB.Write(func(tx store.Q) error {
			queued, err := delivery.Box(l.Agent).In(tx, mail.Queued, -1)
			if err != nil {
				return err
			}
			return mail.Move(tx, mail.Done, slices.DeleteFunc(queued, func(m *mail.Message) bool { return m.From != team.System })...)
		})
		if err := errors.Join(err, forget(o, l.Key())); err != nil {
			return fmt.Errorf("forget %s: %w", l.Name, err)
		}
	}
	return nil
}

// closeControl closes the control shell, unless something runs in it. The caller's own pane stays, to show the outcome.
func closeControl(ctx context.Context, o *delivery.Service, scope team.Scope) error {
	s, err := findSession(ctx, o, scope, "")
	if err != nil {
		return nil //nolint:nilerr // a team that runs in terminals of its own needs no tmux
	}
	at := slices.IndexFunc(s.panes, labelled(team.Control))
	if at < 0 || is(terminals.Here(os.Environ()))(s.panes[at]) {
		return nil
	}
	control := s.panes[at].Pane
	if view, err := s.term.Look(ctx, control); err == nil && free(view) {
		return leftover{term: s.term, pane: control, view: view}.close(ctx)
	}
	return nil
}
