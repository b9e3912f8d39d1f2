package digest

import (
	"context"
	"fmt"
	"strings"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/core/usage"
)

// gatherer adds one scope to a digest.
type gatherer struct {
	*delivery.Request
	digest       *Digest
	scope        team.Scope
	limit        int  // This is the most tasks to read in a state that has no bound of its own.
	qualifyNames bool // Names begin with their scope.
	nameScope    bool // Commands end with their scope.

	run    *task.Run
	agents []*team.Agent
	// byName has the agents, and seats the task that each works on. Their keys are in lower case.
	byName map[string]*team.Agent
	seats  map[string]*task.Task
	// offered has the commands of the scope's needs, so that none is suggested twice.
	offered map[string]bool
}

func (g *gatherer) gather(ctx context.Context) error {
	var err error
	if g.run, err = task.LastRun(g.DB, g.Scope); err != nil {
		return fmt.Errorf("read the run: %w", err)
	}
	// Git answers while the store is read.
	unpushed := make(chan Unpushed, 1)
	go func() { unpushed <- g.unpushed(ctx) }()

	before := g.digest.size()
	if err := g.loadAgents(ctx); err != nil {
		return err
	}
	for _, add := range []func() error{g.addTasks, g.addLanded, g.addMailAndAgents} {
		if err := add(); err != nil {
			return err
		}
	}
	branch := <-unpushed
	hasTeam := len(g.agents) > 0 || !g.run.Began.IsZero() || g.digest.size() > before
	if !hasTeam {
		return nil
	}
	if err := usage.FillRun(g.DB, g.run); err != nil {
		return err
	}
	g.digest.Scopes = append(g.digest.Scopes, g.Scope)
	g.digest.Spent, g.digest.Budget = g.run.Spent, g.run.Budget
	if branch.Commits > 0 {
		g.digest.Unpushed = append(g.digest.Unpushed, branch)
	}
	return nil
}

func (d *Digest) size() int { return d.Needs.Total + d.Landed.Total + d.Working.Total + d.Queued }

func (g *gatherer) loadAgents(ctx context.Context) error {
	var err error
	if g.agents, err = team.List(g.DB, g.Scope); err != nil {
		return fmt.Errorf("list the agents: %w", err)
	}
	// The courier looks at those that work. Here only one whose process has died is looked at, and if that fails it stays as it was.
	var poller delivery.Poller
	_ = poller.Poll(ctx, g.Service, g.agents, 0, func(*team.Agent) time.Duration { return 0 })
	g.byName, g.seats, g.offered = map[string]*team.Agent{}, map[string]*task.Task{}, map[string]bool{}
	for _, a := range g.agents {
		g.byName[strings.ToLower(a.Name)] = a
	}
	return nil
}

func (g *gatherer) name(name string) string {
	if g.qualifyNames {
		return g.Scope + "/" + name
	}
	return name
}

func (g *gatherer) command(command string) string {
	if g.nameScope {
		return InScope(command, g.Scope)
	}
	return command
}

// need adds something that needs the person.
func (g *gatherer) need(kind Kind, name, text, command string) {
	g.offered[command] = true
	g.digest.Needs.add(Need{Kind: kind, Name: g.name(name), Text: text, Command: g.command(command)})
}

// work adds a line to what is working.
func (g *gatherer) work(w Work) {
	w.Name, w.Command = g.name(w.Name), g.command(w.Command)
	w.Asks = QuestionEnd(w.Words) > 0
	g.digest.Working.add(w)
	if w.Busy {
		g.digest.Busy++
	}
}
