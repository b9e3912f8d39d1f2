package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/store"
)

// apply opens the panes of the plan, watches the clients start, and stores the session.
func (p *plan) apply(ctx context.Context) error {
	if err := p.reserveNames(); err != nil {
		return err
	}
	_, hasControl := p.labelled(team.Control)
	p.result.RemarksShown = !hasControl
	opened, err := p.openPanes(ctx)
	if err != nil {
		return err
	}
	for _, l := range p.launches {
		if err := l.waitUntilEnrolled(ctx, p.request.Service, opened[l.Name], proc.ID{}); err != nil {
			return err
		}
	}
	for i, a := range p.result.Agents {
		p.result.Agents[i].Pane = cmp.Or(opened[a.Name].ID, a.Pane)
	}
	if p.configErr != nil {
		p.note("the tmux settings that `handoff setup` wrote did not load: " + p.configErr.Error())
	}
	if err := watchStartups(ctx, p.request.Service, p.launches, p.opts.Attended); err != nil {
		return err
	}
	if err := p.reportStartups(); err != nil {
		return err
	}
	return p.request.DB.Write(p.finish)
}

// reserveNames enrols all the names before any client starts, so that the first one up already knows its teammates.
func (p *plan) reserveNames() error {
	return p.request.DB.Write(func(tx store.Q) error {
		for _, l := range p.launches {
			enrolment := delivery.Enrolment{Key: l.Key, Client: l.Client, Session: l.storedSession(), State: team.Starting}
			if _, err := p.request.Enrol(tx, enrolment); err != nil {
				return err
			}
		}
		return nil
	})
}

// releaseName puts an agent back as it was before the plan, or deletes it if it is new. Its pane has been closed.
func (p *plan) releaseName(ctx context.Context, name string) error {
	svc, key := p.request.Service, team.Key{Scope: p.scope.Name, Name: name}
	if a, _ := team.Get(svc.DB, key.Scope, key.Name); a != nil { // If the store fails, the steps below say so.
		waitForExit(context.WithoutCancel(ctx), a.Process)
	}
	before := p.agent(name)
	if before == nil {
		return deleteAgent(svc, key)
	}
	_, err := svc.Update(key, func(_ store.Q, a *team.Agent) error {
		a.Client, a.Session, a.Pane = before.Client, before.Session, before.Pane
		a.Process, a.Launcher = before.Process, before.Launcher
		a.SetState(team.Gone, svc.Now())
		return nil
	})
	return err
}

// reportStartups adds to the result which clients have exited, and what holds up any agent.
// It takes a client that has exited out of the launches.
func (p *plan) reportStartups() error {
	callerScope := p.scope.Name
	if p.opts.Elsewhere {
		callerScope = ""
	}
	for i := range p.result.Agents {
		row := &p.result.Agents[i]
		a, err := team.Get(p.request.DB, p.scope.Name, row.Name)
		if err != nil {
			return fmt.Errorf("looking up %s: %w", row.Name, err)
		}
		if a == nil || row.Failure != "" {
			continue
		}
		var l Launch // It stays empty for an agent that was running already.
		at := slices.IndexFunc(p.launches, func(l Launch) bool { return l.Name == row.Name })
		if at >= 0 {
			l = p.launches[at]
		}
		row.Notes = append(row.Notes, l.stallNotes(p.request.Stall(a, callerScope))...)
		if at >= 0 && a.ExitedAtLaunch() {
			row.New, row.Resumed = false, ""
			row.Failure, row.Notes = a.Exit.String(), []string{}
			p.launches = slices.Delete(p.launches, at, at+1)
		}
	}
	return nil
}

// finish stores what the next start needs, and queues the notices for restored agents.
func (p *plan) finish(tx store.Q) error {
	if p.opts.Project != nil {
		if err := windowOf(p.scope.Name).set(tx, strconv.Itoa(p.opts.Project.Window)); err != nil {
			return fmt.Errorf("store the window of scope %s: %w", p.scope.Name, err)
		}
	}
	if err := team.SetSession(tx, p.scope.Name, p.result.Session); err != nil {
		return fmt.Errorf("store the session of scope %s: %w", p.scope.Name, err)
	}
	return p.promptInterrupted(tx)
}
