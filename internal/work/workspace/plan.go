package workspace

import (
	"context"
	"errors"
	"slices"
	"sync"

	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
	"handoff/internal/storage/store"
	"handoff/internal/terminal"
)

// plan leads from what a scope has to what StartOptions ask for.
type plan struct {
	*session
	opts     StartOptions
	env      proc.Env // of the new agents and the control shell
	settings *config.Config
	undo     undoStack
	launches []Launch
	result   StartResult
}

func newPlan(s *session, opts StartOptions) *plan {
	result := StartResult{
		Scope: s.scope.Name, Terminal: s.terminalName(), restored: opts.restoring,
		Agents: []StartedAgent{}, Lanes: []lane.CreateResult{}, Notes: []string{},
	}
	if _, inTmux := s.tmuxServer(); inTmux {
		result.Session = s.name
	}
	return &plan{session: s, opts: opts, env: EnvFor(s.request, nil), result: result}
}

func (p *plan) note(notes ...string) { p.result.Notes = append(p.result.Notes, notes...) }

// build describes every member, and prepares those that are not running. No lane is made until all are known to be startable.
func (p *plan) build(ctx context.Context) error {
	settings, err := config.Load(p.request.Home, p.scope.Root)
	if err != nil {
		return err
	}
	p.settings = settings
	members, err := p.members()
	if err != nil {
		return err
	}
	toStart, err := p.selectToStart(ctx, members)
	if err != nil {
		return err
	}
	if err := p.createLanes(ctx, toStart); err != nil {
		return err
	}
	if err := p.prepareAll(ctx, toStart); err != nil {
		return err
	}
	if len(members) == 0 && !p.hasTasks() {
		p.note("Team " + p.scope.Name + " has no agents yet: name them, as in `handoff start impl=claude audit=codex`")
	}
	if reason := p.request.StopReason(p.scope.Name); reason != "" {
		p.note("Mail will wait: " + reason)
	}
	position := func(a StartedAgent) int {
		return slices.IndexFunc(members, func(m Member) bool { return team.Same(m.Name, a.Name) })
	}
	slices.SortStableFunc(p.result.Agents, func(a, b StartedAgent) int { return position(a) - position(b) })
	return nil
}

// members returns the agents that are asked for. What was not said this time comes from their last start.
func (p *plan) members() ([]Member, error) {
	switch {
	case p.opts.Project != nil:
		return p.projectMembers()
	case len(p.opts.Members) == 0:
		return p.allKnownMembers()
	case p.opts.restoring:
		return p.namedKnownMembers()
	}
	return p.opts.Members, nil
}

// allKnownMembers returns every agent that has been started before. A name that only a shell has claimed has no client yet.
// The agents of tasks are left to the scheduler.
func (p *plan) allKnownMembers() ([]Member, error) {
	var members []Member
	for _, a := range p.agents {
		if a.Client != "" && !isOfTask(a) {
			members = append(members, MemberOf(a))
		}
	}
	if p.opts.restoring && len(members) == 0 && !p.hasTasks() {
		return nil, refuseEmptyRestore(p.request.DB, p.scope.Name)
	}
	return members, nil
}

// hasTasks reports whether the scope has a run or a task's agent, and so a use for restore even without a team.
func (p *plan) hasTasks() bool {
	run, err := task.LastRun(p.request.DB, p.scope.Name)
	if err == nil && run.IsOpen() {
		return true
	}
	return slices.ContainsFunc(p.agents, isOfTask)
}

func isOfTask(a *team.Agent) bool { return a.Session.Duty.Task != "" }

// namedKnownMembers returns the agents that restore was asked for, each once.
func (p *plan) namedKnownMembers() ([]Member, error) {
	var members []Member
	for _, m := range p.opts.Members {
		a := p.agent(m.Name)
		if a == nil || a.Client == "" {
			return nil, p.refuseUnknown(m.Name)
		}
		if isOfTask(a) {
			return nil, fault.Refuse("%s belongs to the task %s, which brings it back by itself", a.Name, a.Session.Duty.Key).
				WithHint("go on with `handoff do`, or with `handoff task retry %s` if it is stuck", a.Session.Duty.Key)
		}
		if !hasMember(members, a.Name) {
			members = append(members, MemberOf(a))
		}
	}
	return members, nil
}

// projectMembers names an agent after each of the project's lanes. The members that were given say only which clients to run.
func (p *plan) projectMembers() ([]Member, error) {
	given, lanes := p.opts.Members, p.opts.Project.CreateOptions().Lanes
	if len(given) > 1 && len(given) != len(lanes) {
		return nil, fault.Refuse("the project %s has %d panes, and %d clients are named", p.opts.Project.Name, len(lanes), len(given)).
			WithHint("name one client for all the panes, or one for each")
	}
	var members []Member
	for i, l := range lanes {
		m := Member{Client: "claude"}
		if len(given) > 0 {
			m = given[i%len(given)]
		} else if a := p.agent(l.Name); a != nil && a.Client != "" {
			m = MemberOf(a)
		}
		m.Name, m.Dir = l.Name, l.Dir
		members = append(members, m)
	}
	return members, nil
}

// selectToStart returns the members that are not running and can be started. It adds the others to the result.
func (p *plan) selectToStart(ctx context.Context, members []Member) ([]Member, error) {
	var toStart []Member
	for _, m := range members {
		m.AcceptMail = m.AcceptMail || p.opts.AcceptMail
		m.Env = p.env
		a := p.agent(m.Name)
		if a != nil && p.staysRunning(ctx, a) {
			if err := p.tolerate(m, p.keep(a, m)); err != nil {
				return nil, err
			}
			continue
		}
		if a != nil {
			m.Name = a.Name // The name keeps the case that it was stored in.
		}
		if p.opts.restoring {
			m = resuming(ctx, m, a)
		}
		_, checkErr := Check(p.request.Service, p.settings, p.scope.Name, p.inExistingDir(m))
		if checkErr == nil {
			toStart = append(toStart, m)
		}
		if err := p.tolerate(m, checkErr); err != nil {
			return nil, err
		}
	}
	return toStart, nil
}

// staysRunning reports whether an agent goes on as it is. It waits for a client whose pane has just closed, which is about to end.
func (p *plan) staysRunning(ctx context.Context, a *team.Agent) bool {
	if a.Reserved() || !a.Alive(p.request.Now()) {
		return false
	}
	if !p.hasLostPane(ctx, a) {
		return true
	}
	if !a.Session.Background {
		return !waitForExit(ctx, a.Process)
	}
	// A conversation that its client's daemon has kept running comes back into a pane, unless that would cut a turn short.
	if !p.opts.restoring || a.Turn.Running {
		return true
	}
	if p.opts.DryRun {
		return false
	}
	return StopBackground(ctx, a) != nil || a.Alive(p.request.Now())
}

// hasLostPane reports whether an agent's process had a pane, and its terminal says that the pane is gone.
func (p *plan) hasLostPane(ctx context.Context, a *team.Agent) bool {
	if a.Pane.ID == "" || a.Process.PID == 0 || containsPane(p.all, a.Pane) {
		return false
	}
	_, err := locate(ctx, p.request.Env, a.Pane)
	return errors.Is(err, terminal.ErrPaneGone)
}

// keep leaves a running agent as it is, except that it takes the user's opt-in to mail.
func (p *plan) keep(a *team.Agent, m Member) error {
	if p.opts.Adding {
		return fault.Refuse("%s is already running", a.Name).Coded("E403").
			WithHint("give the new one a name of its own, as in `handoff add %s-2=%s`", a.Name, m.Client)
	}
	row := StartedAgent{Name: a.Name, Client: a.Client, Pane: a.Pane.ID, Dir: a.Session.Dir, Notes: []string{}}
	running := MemberOf(a)
	otherArgs := len(m.Args) > 0 && !slices.Equal(running.Args, m.Args)
	if running.Client != m.Client || otherArgs {
		command := plain.Shell(append([]string{running.Client}, running.Args...)...)
		row.Notes = append(row.Notes, "it goes on as `"+command+"`; quit it first to start it another way")
	}
	if p.opts.Worktrees && isInMainWorktree(a.Session.Dir) && !team.Same(a.Name, "main") {
		row.Notes = append(row.Notes, "it goes on in the main worktree; quit it first to give it a lane")
	}
	p.result.Agents = append(p.result.Agents, row)
	if !m.AcceptMail || p.opts.DryRun {
		return nil
	}
	_, err := p.request.Update(a.Key(), func(_ store.Q, a *team.Agent) error {
		a.Session.AcceptMail = true
		return nil
	})
	return err
}

func isInMainWorktree(dir string) bool {
	w, inGit := git.Find(dir)
	return inGit && w.Root == w.Main()
}

// inExistingDir puts a member in the project's directory if its own is yet to be made, so that it can be checked.
func (p *plan) inExistingDir(m Member) Member {
	if !files.Exists(m.Dir) {
		m.Dir = p.opts.Dir
	}
	return m
}

// tolerate records a member's failure and returns nil during a restore, which goes on with the others. Otherwise it returns err.
func (p *plan) tolerate(m Member, err error) error {
	if err == nil || !p.opts.restoring {
		return err
	}
	row := StartedAgent{Name: m.Name, Client: m.Client, Dir: m.Dir, Failure: err.Error(), Notes: []string{}}
	if hint := fault.Of(err).Hint; hint != "" {
		row.Notes = append(row.Notes, hint)
	}
	p.result.Agents = append(p.result.Agents, row)
	return nil
}

// prepareAll prepares the members in parallel, since each waits for the disk a dozen times.
func (p *plan) prepareAll(ctx context.Context, members []Member) error {
	launches := make([]Launch, len(members))
	rows := make([]StartedAgent, len(members))
	failures := make([]error, len(members))
	var group sync.WaitGroup
	for i, m := range members {
		if !p.opts.DryRun {
			p.undo.push(func() error { return p.releaseName(ctx, m.Name) })
		}
		group.Go(func() { launches[i], rows[i], failures[i] = p.prepare(m) })
	}
	group.Wait()
	for i, m := range members {
		if failures[i] == nil {
			p.launches = append(p.launches, launches[i])
			p.result.Agents = append(p.result.Agents, rows[i])
		}
		if err := p.tolerate(m, failures[i]); err != nil {
			return err
		}
	}
	return nil
}

// prepare returns a member's launch and its row of the result. A dry run only checks it.
func (p *plan) prepare(m Member) (Launch, StartedAgent, error) {
	toCheck := m
	inPlannedLane := func(l lane.CreateResult) bool { return files.Within(l.Dir, m.Dir) }
	if p.opts.DryRun && slices.ContainsFunc(p.result.Lanes, inPlannedLane) {
		toCheck = p.inExistingDir(m)
	}
	l, err := Check(p.request.Service, p.settings, p.scope.Name, toCheck)
	if err != nil {
		return Launch{}, StartedAgent{}, err
	}
	// The row shows the command as the person gave it, without the arguments that Prepare adds.
	row := StartedAgent{Name: m.Name, Client: l.Client, Dir: m.Dir, Command: plain.Shell(l.Argv...), New: true, Resumed: m.Resume}
	if !p.opts.DryRun {
		if l, err = Prepare(p.request.Service, p.settings, p.scope.Name, m); err != nil {
			return Launch{}, StartedAgent{}, err
		}
	}
	l.previous = p.agent(m.Name)
	row.Notes = append([]string{}, l.Notes...)
	if p.opts.restoring {
		row.Notes = append(row.Notes, restoreNotes(m, l.previous)...)
	}
	return l, row, nil
}
