package workspace

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"handoff/internal/core/lane"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/config"
	"handoff/internal/storage/store"
	"handoff/internal/terminal"
)

// plan is the way from what a scope has to the Team that is asked for.
type plan struct {
	*session
	StartOptions
	settings *config.Config
	undo     *undo
	launches []Launch
	out      StartResult
}

// make describes every member, and prepares those that are not running. No lane is made until all are known to be startable.
func (p *plan) make(ctx context.Context) (err error) {
	if p.settings, err = config.Load(p.scope.Root); err != nil {
		return err
	}
	members, err := p.members()
	if err != nil {
		return err
	}
	var due []Member
	for _, m := range members {
		m.AcceptMail = m.AcceptMail || p.AcceptMail
		m.Env = p.env
		a := p.agent(m.Name)
		if a != nil && p.running(ctx, a) {
			err = p.keep(a, m)
		} else if err = p.check(ctx, &m, a); err == nil {
			due = append(due, m)
		}
		if err := p.leaveOut(m, err); err != nil {
			return err
		}
	}
	if err := p.giveLanes(ctx, due); err != nil {
		return err
	}
	if err := p.prepareAll(ctx, due); err != nil {
		return err
	}
	if len(members) == 0 {
		p.out.Notes = append(p.out.Notes, "Scope "+p.scope.Name+" has no agents yet: name them, as in `handoff start impl=claude audit=codex`")
	}
	if stopped := p.office.StopReason(p.scope.Name); stopped != "" {
		p.out.Notes = append(p.out.Notes, "Mail will wait: "+stopped)
	}
	place := func(a StartedAgent) int {
		return slices.IndexFunc(members, func(m Member) bool { return team.Same(m.Name, a.Name) })
	}
	slices.SortStableFunc(p.out.Agents, func(a, b StartedAgent) int { return place(a) - place(b) })
	return nil
}

// members fills in, from the last start, what was not said this time.
func (p *plan) members() (members []Member, err error) {
	switch {
	case p.Project != nil:
		return p.projectMembers()
	case len(p.Members) == 0:
		for _, a := range p.agents {
			if a.Client != "" {
				members = append(members, MemberOf(a))
			}
		}
		if p.Restoring && members == nil {
			err = p.nobodyToRestore()
		}
		return members, err
	case !p.Restoring:
		return p.Members, nil
	}
	for _, m := range p.Members {
		a := p.agent(m.Name)
		if a == nil || a.Client == "" {
			return nil, p.unknown(m.Name)
		}
		if !slices.ContainsFunc(members, func(m Member) bool { return m.Name == a.Name }) {
			members = append(members, MemberOf(a))
		}
	}
	return members, nil
}

// projectMembers names an agent after each of the project's lanes. The members that were given say only which clients to run.
func (p *plan) projectMembers() (members []Member, err error) {
	lanes := p.Project.CreateOptions().Lanes
	if len(p.Members) > 1 && len(p.Members) != len(lanes) {
		return nil, fault.Refuse("the project %s has %d panes, and %d clients are named", p.Project.Name, len(lanes), len(p.Members)).
			WithHint("name one client for all the panes, or one for each")
	}
	for i, l := range lanes {
		m := Member{Client: "claude"}
		if a := p.agent(l.Name); len(p.Members) > 0 {
			m = p.Members[i%len(p.Members)]
		} else if a != nil && a.Client != "" {
			m = MemberOf(a)
		}
		m.Name, m.Dir = l.Name, l.Dir
		members = append(members, m)
	}
	return members, nil
}

// running waits for a client whose pane has just closed, since that one is about to end.
func (p *plan) running(ctx context.Context, a *team.Agent) bool {
	if reserved(a) || !a.Alive(time.Now()) {
		return false
	}
	if a.Pane.ID == "" || a.Process.PID == 0 || slices.ContainsFunc(p.all, is(a.Pane)) {
		return true
	}
	_, _, err := locate(ctx, a.Pane, fresh())
	if !errors.Is(err, terminal.ErrPaneGone) {
		return true
	}
	// A conversation that its client's daemon has kept running comes back into a pane, unless that would cut a turn short.
	if a.Session.Background {
		if !p.Restoring || a.Turn.Running {
			return true
		}
		if p.DryRun {
			return false
		}
		return StopBackground(ctx, a) != nil || a.Alive(time.Now())
	}
	return !outwait(ctx, a.Process)
}

// keep leaves a running agent as it is, but for the user's opt-in to mail.
func (p *plan) keep(a *team.Agent, m Member) (err error) {
	if p.Adding {
		return fault.Refuse("%s is already running", a.Name).Coded("E403").WithHint("give the new one a name of its own, as in `handoff add %s-2=%s`", a.Name, m.Client)
	}
	row := StartedAgent{Name: a.Name, Client: a.Client, Pane: a.Pane.ID, Dir: a.Session.Dir, Notes: []string{}}
	if was := MemberOf(a); was.Client != m.Client || len(m.Args) > 0 && !slices.Equal(was.Args, m.Args) {
		row.Notes = append(row.Notes, "it goes on as `"+plain.Shell(append([]string{was.Client}, was.Args...)...)+"`; quit it first to start it another way")
	}
	if w, ok := git.Find(a.Session.Dir); p.Worktrees && ok && w.Root == w.Main() && !team.Same(a.Name, "main") {
		row.Notes = append(row.Notes, "it goes on in the main worktree; quit it first to give it a lane")
	}
	p.out.Agents = append(p.out.Agents, row)
	if m.AcceptMail && !p.DryRun {
		_, err = p.office.Update(a.Key(), func(_ store.Q, a *team.Agent) error {
			a.Session.AcceptMail = true
			return nil
		})
	}
	return err
}

// check completes a member from the agent that has its name, if any, and refuses one whose client cannot start.
func (p *plan) check(ctx context.Context, m *Member, a *team.Agent) error {
	if a != nil {
		m.Name = a.Name
	}
	if p.Restoring {
		resume(ctx, m, a)
	}
	_, err := Check(p.office, p.settings, p.scope.Name, p.placed(*m))
	return err
}

// placed stands a member in the project's directory while its own is yet to be made.
func (p *plan) placed(m Member) Member {
	if !files.Exists(m.Dir) {
		m.Dir = p.Dir
	}
	return m
}

// leaveOut notes why restore cannot start a member. For start, that ends it all.
func (p *plan) leaveOut(m Member, err error) error {
	if err == nil || !p.Restoring {
		return err
	}
	row := StartedAgent{Name: m.Name, Client: m.Client, Dir: m.Dir, Failure: err.Error(), Notes: []string{}}
	if hint := fault.Of(err).Hint; hint != "" {
		row.Notes = append(row.Notes, hint)
	}
	p.out.Agents = append(p.out.Agents, row)
	return nil
}

// giveLanes makes the members' lanes if those are asked for, and any lane whose folder has gone from under its agent.
func (p *plan) giveLanes(ctx context.Context, members []Member) error {
	asked := p.Worktrees || p.Project != nil
	if len(members) == 0 || !asked && (p.scope.Root == "" || !slices.ContainsFunc(members, func(m Member) bool { return !files.Exists(m.Dir) })) {
		return nil
	}
	set, err := lane.Open(ctx, p.office.Home, p.Dir)
	if err != nil {
		if !asked {
			return nil // prepare names the missing directory
		}
		return err
	}
	p.out.Notes = append(p.out.Notes, set.LanesFile.Problems...)
	wanted := lane.CreateOptions{DryRun: p.DryRun, Output: p.Output}
	var owners []*Member
	for i, m := range members {
		want := lane.Spec{Name: m.Name}
		if p.Project != nil {
			want.Dir, wanted.Integration = m.Dir, p.Project.Branch
		} else if !asked {
			at := slices.IndexFunc(set.Lanes, func(l lane.Lane) bool { return l.Missing && files.Within(l.Dir, m.Dir) })
			if at < 0 {
				continue
			}
			want.Name = set.Lanes[at].Name
		}
		if !slices.Contains(wanted.Lanes, want) {
			wanted.Lanes, owners = append(wanted.Lanes, want), append(owners, &members[i])
		}
	}
	made, err := set.Create(ctx, wanted)
	if err != nil {
		return err // a lane whose set-up failed is kept, for the next start to finish
	}
	p.out.Lanes, p.out.Notes = append(p.out.Lanes, made...), append(p.out.Notes, set.Notices...)
	for i, l := range made {
		p.out.Notes = append(p.out.Notes, l.Notes...)
		if asked {
			p.moveInto(owners[i], l.Dir)
		}
		p.undo.add(func() error { return set.UndoCreate(context.WithoutCancel(ctx), l) })
	}
	return nil
}

// prepareAll prepares the members side by side, since each waits for the disk a dozen times.
func (p *plan) prepareAll(ctx context.Context, members []Member) error {
	launches, rows, failures := make([]Launch, len(members)), make([]StartedAgent, len(members)), make([]error, len(members))
	var all sync.WaitGroup
	for i, m := range members {
		if !p.DryRun {
			p.undo.add(func() error {
				return release(ctx, p.office, team.Key{Scope: p.scope.Name, Name: m.Name}, p.agent(m.Name))
			})
		}
		all.Go(func() { launches[i], rows[i], failures[i] = p.prepare(m) })
	}
	all.Wait()
	for i, m := range members {
		if failures[i] == nil {
			p.launches, p.out.Agents = append(p.launches, launches[i]), append(p.out.Agents, rows[i])
		} else if err := p.leaveOut(m, failures[i]); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) prepare(m Member) (Launch, StartedAgent, error) {
	checked := m
	if p.DryRun && slices.ContainsFunc(p.out.Lanes, func(l lane.CreateResult) bool { return files.Within(l.Dir, m.Dir) }) {
		checked = p.placed(m)
	}
	l, err := Check(p.office, p.settings, p.scope.Name, checked)
	row := StartedAgent{Name: m.Name, Client: l.Client, Dir: m.Dir, Command: plain.Shell(l.Argv...), New: true, Resumed: m.Resume, Notes: []string{}}
	if err == nil && !p.DryRun {
		l, err = Prepare(p.office, p.settings, p.scope.Name, m)
	}
	if row.Notes = append(row.Notes, l.Notes...); p.Restoring {
		row.Notes = append(row.Notes, restoreNotes(m, p.agent(m.Name))...)
	}
	return l, row, err
}
