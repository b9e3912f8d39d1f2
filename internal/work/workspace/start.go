package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
)

// launchTime is how long a new pane may take to run its launcher.
const launchTime = time.Minute

// StartOptions is what start is asked for. With no members it is the scope's agents as they were last started.
type StartOptions struct {
	Members       []Member
	Dir           string
	Session       string
	Project       *lane.Project // of panes.conf, which then names the members, their lanes and the session
	Worktrees     bool          // each member gets the lane of its name
	Adding        bool          // the session must be there, and the members must not
	Restoring     bool          // each member goes on with its conversation, and one that cannot start stops no other
	AcceptMail    bool
	NoConfig      bool // do not load the tmux settings that setup wrote
	DryRun        bool
	Attended      bool // a person is about to see the panes
	Elsewhere     bool // the caller is not in the scope, so commands for them must name it
	Width, Height int
	Output        io.Writer // for the lanes' set-up command

	env proc.Env // of the new agents and the control shell
}

// StartResult is what start did, or would do.
type StartResult struct {
	Scope    string              `json:"scope"`
	Terminal string              `json:"terminal"`
	Session  string              `json:"session"` // empty outside tmux
	Agents   []StartedAgent      `json:"agents"`
	Lanes    []lane.CreateResult `json:"lanes"`
	Notes    []string            `json:"notes"`
	Shown    bool                `json:"-"` // the remarks stand in a new control pane
}

// Remarks returns all that the person should be told, a sentence each.
func (s StartResult) Remarks() (all []string) {
	for _, a := range s.Agents {
		for _, note := range append([]string{a.Failure}, a.Notes...) {
			if note != "" {
				all = append(all, a.Name+": "+note)
			}
		}
	}
	all = append(all, s.Notes...)
	for i := range all {
		all[i] = plain.Text(all[i]) + "."
	}
	return all
}

// StartedAgent is one agent of a Started.
type StartedAgent struct {
	Name    string   `json:"name"`
	Client  string   `json:"client"`
	Pane    string   `json:"pane"`
	Dir     string   `json:"dir"`
	Command string   `json:"command"`
	New     bool     `json:"new"`     // false if it was running already, or has failed
	Resumed string   `json:"resumed"` // the session that it goes on with
	Failure string   `json:"failure"` // why it is not running: restore had to leave it out, or its client exited at launch
	Notes   []string `json:"notes"`
}

// EnsureScope returns the desk's scope, stored if it is new. Outside any repository, the folder at dir gets one.
func EnsureScope(d *delivery.Request, dir string) (scope team.Scope, err error) {
	err = d.DB.Write(func(tx store.Q) error {
		if d.Scope == "" {
			scope, err = team.CreateScope(tx, dir)
		} else {
			scope, err = team.EnsureScope(tx, d.Scope, dir)
		}
		if err != nil {
			return err
		}
		return team.SetMark(tx, scope)
	})
	d.Scope = scope.Name
	return scope, err
}

// lockPanes has those who open and close a scope's panes take turns.
func lockPanes(o *delivery.Service, scope string) (*os.File, error) {
	return files.Lock(o.Home.Path("start." + scope + ".lock"))
}

// Start opens a pane for each member that is not running, and the control shell if it is missing.
// It checks everything first, and on a failure takes back what it has done.
func Start(ctx context.Context, d *delivery.Request, t StartOptions) (out StartResult, err error) {
	if info, err := os.Stat(t.Dir); err != nil || !info.IsDir() {
		return out, fault.Refuse("there is no directory %s", t.Dir).WithHint("check --dir")
	}
	scope, err := EnsureScope(d, t.Dir)
	if err != nil {
		return out, err
	}
	lock, err := lockPanes(d.Service, scope.Name)
	if err != nil {
		return out, err
	}
	defer lock.Close()
	s, err := findSession(ctx, d.Service, scope, t.Session)
	if err == nil {
		err = s.mayOpen(t)
	}
	if err != nil {
		return out, err
	}
	t.env = EnvFor(d, nil)
	var u undo
	defer u.onFailure(&err)
	p := &plan{session: s, StartOptions: t, undo: &u, out: StartResult{Scope: scope.Name, Terminal: s.kind(), Agents: []StartedAgent{}, Lanes: []lane.CreateResult{}, Notes: []string{}}}
	if _, inTmux := s.server(); inTmux {
		p.out.Session = s.name
	}
	if err := p.make(ctx); err != nil || t.DryRun || t.Restoring && len(p.launches) == 0 && len(s.panes) == 0 {
		return p.out, err
	}
	err = p.apply(ctx)
	return p.out, err
}

func (p *plan) apply(ctx context.Context) error {
	if err := p.reserve(); err != nil {
		return err
	}
	p.out.Shown = !slices.ContainsFunc(p.panes, labelled(team.Control))
	panes, err := p.open(ctx, p.StartOptions, p.launches, p.out.Remarks(), p.undo)
	if err == nil {
		err = confirm(ctx, p.office, p.launches, proc.ID{})
	}
	if err != nil {
		return err
	}
	for i, a := range p.out.Agents {
		p.out.Agents[i].Pane = cmp.Or(panes[a.Name].ID, a.Pane)
	}
	if p.configErr != nil {
		p.out.Notes = append(p.out.Notes, "the tmux settings that `handoff setup` wrote did not load: "+p.configErr.Error())
	}
	if err := p.report(ctx); err != nil {
		return err
	}
	return p.office.DB.Write(func(tx store.Q) error {
		if p.Project != nil {
			err = windowOf(p.scope.Name).set(tx, strconv.Itoa(p.Project.Window))
		}
		return cmp.Or(err, team.SetSession(tx, p.scope.Name, p.out.Session), p.urge(tx))
	})
}

// report watches the new clients come up, and says what became of those that did not, and what holds up any agent.
// A client that has exited is no longer among the launches afterwards.
func (p *plan) report(ctx context.Context) error {
	for i, l := range p.launches {
		p.launches[i].before = p.agent(l.Name)
	}
	if err := watchAll(ctx, p.office, p.launches, p.Attended); err != nil {
		return err
	}
	from := p.scope.Name
	if p.Elsewhere {
		from = ""
	}
	for i := range p.out.Agents {
		row := &p.out.Agents[i]
		a, err := team.Get(p.office.DB, p.scope.Name, row.Name)
		if err != nil {
			return fmt.Errorf("looking up %s: %w", row.Name, err)
		}
		if a == nil || row.Failure != "" {
			continue
		}
		var l Launch
		at := slices.IndexFunc(p.launches, func(l Launch) bool { return l.Name == row.Name })
		if at >= 0 {
			l = p.launches[at]
		}
		row.Notes = append(row.Notes, l.untold(p.office.Stall(a, from))...)
		if at >= 0 && a.ExitedAtLaunch() {
			row.New, row.Resumed, row.Failure, row.Notes = false, "", a.Exit.String(), []string{}
			p.launches = slices.Delete(p.launches, at, at+1)
		}
	}
	return nil
}

// reserve enrols all the names before any client starts, so that the first one up already knows its peers.
func (p *plan) reserve() error {
	return p.office.DB.Write(func(tx store.Q) error {
		for _, l := range p.launches {
			if _, err := p.office.Enrol(tx, delivery.Enrolment{Key: l.Key, Client: l.Client, Session: l.storedSession(), State: team.Starting}); err != nil {
				return err
			}
		}
		return nil
	})
}

// release puts a name back as it was before, which is nil if it is new. Its pane has been closed.
func release(ctx context.Context, o *delivery.Service, key team.Key, before *team.Agent) error {
	if a, _ := team.Get(o.DB, key.Scope, key.Name); a != nil {
		outwait(context.WithoutCancel(ctx), a.Process)
	}
	if before == nil {
		return forget(o, key)
	}
	_, err := o.Update(key, func(_ store.Q, a *team.Agent) error {
		a.Client, a.Session, a.Process, a.Launcher, a.Pane = before.Client, before.Session, before.Process, before.Launcher, before.Pane
		a.SetState(team.Gone, time.Now())
		return nil
	})
	return err
}

// forget removes an agent and its files. Its mail stays.
func forget(o *delivery.Service, key team.Key) error {
	return errors.Join(team.Remove(o.DB, key.Scope, key.Name), labelOf(key).set(o.DB, ""),
		os.RemoveAll(o.Home.AgentFiles(key.Scope, key.Name)), os.RemoveAll(o.Home.Spool(key.Scope, key.Name)))
}

// confirm waits until each pane's launcher has become its client, and so has taken the place of the one before.
func confirm(ctx context.Context, o *delivery.Service, launches []Launch, before proc.ID) error {
	ctx, cancel := context.WithTimeout(ctx, launchTime)
	defer cancel()
	changes := watch.On(ctx, o.Home.Events())
	for waiting := launches; len(waiting) > 0; {
		l := waiting[0]
		a, err := team.Get(o.DB, l.Scope, l.Name)
		switch {
		case err != nil:
			return err
		case a != nil && a.Launcher.PID != 0 && a.Launcher != before:
			waiting = waiting[1:]
		case changes.Sleep(ctx, time.Second) != nil:
			return fault.Refuse("the pane of %s did not start its client", l.Name).WithHint("see what goes wrong with `handoff run %s=%s`", l.Name, l.Session.GivenName)
		}
	}
	return nil
}
