package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/store"
	"handoff/internal/terminal/terminals"
)

// EndResult is what End did. Its JSON is a promise: fields are only ever added.
type EndResult struct {
	Scope  string             `json:"scope"`
	Agents []string           `json:"agents"` // all that were ended
	Closed []lane.CloseResult `json:"closed"`
	Kept   []KeptLane         `json:"kept"`
	Paused bool               `json:"paused"` // open tasks wait for `handoff do`
}

// NewEndResult returns the result of ending nobody.
func NewEndResult(scope string) EndResult {
	return EndResult{Scope: scope, Agents: []string{}, Closed: []lane.CloseResult{}, Kept: []KeptLane{}}
}

// KeptLane is a lane that End has left as it is.
type KeptLane struct {
	Lane   string   `json:"lane"`
	Dir    string   `json:"dir"`
	Reason string   `json:"reason"`
	Agents []string `json:"agents"` // whom restore can bring back to it
}

// End ends all of a scope's agents, and closes their panes and their finished lanes.
// It deletes the agents, except those whose lane holds unfinished work.
func End(ctx context.Context, r *delivery.Request, consent Consent) (EndResult, error) {
	if err := r.RequireScope(); err != nil {
		return EndResult{}, err
	}
	targets, err := findStopTargets(ctx, r)
	if err != nil {
		return EndResult{}, err
	}
	if who := describeTargets(targets); !consent.Agrees("End " + who + ", and close their finished lanes?") {
		return EndResult{}, fault.Refuse("the team was left as it is: %s", who).Coded("E601").WithHint("add --yes to end it")
	}
	lock, err := lockPanes(r.Home, r.Scope)
	if err != nil {
		return EndResult{}, err
	}
	defer lock.Close()
	// The person may have taken long to answer, and used a pane meanwhile.
	if targets, err = findStopTargets(ctx, r); err != nil {
		return EndResult{}, err
	}
	return endTeam(ctx, r, targets)
}

func endTeam(ctx context.Context, r *delivery.Request, targets []stopTarget) (EndResult, error) {
	scope, err := team.GetScope(r.DB, r.Scope)
	if err != nil {
		return EndResult{}, err
	}
	lanes, err := findTeamLanes(ctx, r.Service, scope, targets)
	if err != nil {
		return EndResult{}, err
	}
	result := NewEndResult(r.Scope)
	for _, t := range targets {
		if err := t.stop(ctx, r.Service); err != nil {
			return result, err
		}
		result.Agents = append(result.Agents, t.Name)
	}
	if err := closeControl(ctx, r, scope); err != nil {
		return result, err
	}
	for _, l := range lanes {
		result.closeOrKeep(ctx, l)
	}
	if err := ctx.Err(); err != nil {
		return result, err
	}
	for _, t := range targets {
		if isOnOpenTask(r.DB, t.Agent) {
			continue
		}
		if slices.ContainsFunc(result.Kept, func(kept KeptLane) bool { return slices.Contains(kept.Agents, t.Name) }) {
			continue
		}
		if err := deleteWithNotices(r.Service, t.Agent); err != nil {
			return result, fmt.Errorf("forget %s: %w", t.Name, err)
		}
	}
	return result, nil
}

// findStopTargets is findStopTarget for all the agents of the request's scope.
func findStopTargets(ctx context.Context, r *delivery.Request) ([]stopTarget, error) {
	agents, err := team.List(r.DB, r.Scope)
	if err != nil {
		return nil, err
	}
	if len(agents) == 0 {
		return nil, fault.Refuse("%s has no agents, so there is no team to end", r.Scope).Coded("E403").
			WithHint("`handoff kill` closes panes that are left, and `handoff lane close NAME` a lane that `handoff lane list` shows")
	}
	if r.Agent != nil && team.Same(r.Agent.Scope, r.Scope) {
		return nil, fault.Refuse("%s cannot end its own team", r.Agent.Name).WithHint("ask the user to run `handoff end`")
	}
	var targets []stopTarget
	for _, a := range agents {
		t, err := findStopTarget(ctx, r, a.Name)
		if err != nil {
			return nil, err
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// describeTargets names the agents, and says which are in the middle of a turn.
func describeTargets(targets []stopTarget) string {
	var names, working []string
	for _, t := range targets {
		names = append(names, t.Name)
		if t.isInTurn() {
			working = append(working, t.Name)
		}
	}
	if len(working) == 0 {
		return strings.Join(names, ", ")
	}
	return strings.Join(names, ", ") + " (in the middle of a turn: " + strings.Join(working, ", ") + ")"
}

// teamLane is a lane in which some of the team work.
type teamLane struct {
	lane.Lane
	repo       *lane.Repo
	agents     []string
	whyNotOurs string      // why it is not the team's to close, if it is not
	unrelated  []proc.Info // what runs there and does not end with the team
}

// findTeamLanes returns the lanes that the scope's agents work in. As for Remove, only one that is named after an agent is theirs.
func findTeamLanes(ctx context.Context, svc *delivery.Service, scope team.Scope, targets []stopTarget) ([]teamLane, error) {
	repo, err := openLanes(ctx, svc.Home, scope)
	if err != nil || repo == nil {
		return nil, err
	}
	everyone, err := team.List(svc.DB, "")
	if err != nil {
		return nil, err
	}
	var lanes []teamLane
	for _, l := range repo.Lanes {
		if files.Same(l.Dir, repo.Root) {
			continue
		}
		used := teamLane{Lane: l, repo: repo}
		if !slices.ContainsFunc(targets, func(t stopTarget) bool { return team.Same(t.Name, l.Name) }) {
			used.whyNotOurs = "it is not named after one of the agents, so close it yourself with `handoff lane close " + l.Name + "`"
		}
		for _, a := range everyone {
			if a.Session.Dir == "" || !files.Within(l.Dir, a.Session.Dir) {
				continue
			}
			if isOnOpenTask(svc.DB, a) {
				used.whyNotOurs = "its task is open"
			}
			if team.Same(a.Scope, scope.Name) {
				used.agents = append(used.agents, a.Name)
			} else {
				used.whyNotOurs = a.Address("") + " works there"
			}
		}
		if len(used.agents) > 0 {
			used.unrelated = unrelatedProcesses(ctx, l.Dir, targets...)
			lanes = append(lanes, used)
		}
	}
	return lanes, nil
}

// isOnOpenTask reports whether a task needs the agent and its lane to go on. In doubt it does.
func isOnOpenTask(q store.Q, a *team.Agent) bool {
	t, _, err := task.OfAgent(q, a.Scope, a.Name)
	return err != nil || t != nil
}

// closeOrKeep closes a lane, or records why it is kept.
func (e *EndResult) closeOrKeep(ctx context.Context, l teamLane) {
	if l.whyNotOurs != "" {
		reason := "the lane " + l.Name + " is kept: " + l.whyNotOurs
		e.Kept = append(e.Kept, KeptLane{Lane: l.Name, Dir: l.Dir, Reason: reason, Agents: []string{}})
		return
	}
	waitForStragglers(ctx, l.Dir, l.unrelated)
	closed, err := l.repo.Close(ctx, l.Name, lane.CloseOptions{})
	if err != nil {
		e.Kept = append(e.Kept, KeptLane{Lane: l.Name, Dir: l.Dir, Reason: err.Error(), Agents: l.agents})
		return
	}
	e.Closed = append(e.Closed, closed)
}

// deleteWithNotices deletes an agent and all our notices to it. One that says that a teammate has exited, for example,
// would only mislead the next agent of its name.
func deleteWithNotices(svc *delivery.Service, a *team.Agent) error {
	err := svc.DB.Write(func(tx store.Q) error { return dropNotices(tx, a, func(*mail.Message) bool { return true }) })
	if err != nil {
		return err
	}
	return deleteAgent(svc, a.Key())
}

// closeControl closes the control shell, unless something runs in it. The caller's own pane stays, to show the outcome.
func closeControl(ctx context.Context, r *delivery.Request, scope team.Scope) error {
	s, err := findSession(ctx, r, scope, "")
	if err != nil {
		return nil //nolint:nilerr // A team that runs in terminals of its own needs no tmux.
	}
	control, exists := s.labelled(team.Control)
	if !exists || samePane(control, terminals.Here(r.Env)) {
		return nil
	}
	if view, err := s.term.Look(ctx, control); err == nil && isIdleShell(view) {
		return idlePane{term: s.term, pane: control, view: view}.close(ctx)
	}
	return nil
}
