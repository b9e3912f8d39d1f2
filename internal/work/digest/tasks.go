package digest

import (
	"cmp"
	"fmt"
	"strings"

	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/core/usage"
	"handoff/internal/platform/plain"
)

// addTasks adds the open tasks, and what holds up their run.
func (g *gatherer) addTasks() error {
	before := g.digest.Needs.Total
	g.run.Held = g.run.Hold()
	// A halt, or handoff being off, holds a run too, and has a line of its own.
	if held := g.run.Held; held.Text != "" && g.StopReason(g.Scope) == "" {
		g.need(Held, "run", held.Text, held.Command)
	}
	if err := g.addStuck(); err != nil {
		return fmt.Errorf("read the stuck tasks: %w", err)
	}
	for _, state := range []task.State{task.Working, task.InReview, task.Landing} {
		tasks, err := task.InState(g.DB, g.Scope, state, -1)
		if err != nil {
			return fmt.Errorf("read the tasks under way: %w", err)
		}
		for _, t := range tasks {
			g.addTask(t)
		}
	}
	queued, err := g.countQueued()
	if err != nil {
		return fmt.Errorf("count the waiting tasks: %w", err)
	}
	g.digest.Queued += queued
	isExplained := g.digest.Needs.Total > before || g.StopReason(g.Scope) != ""
	switch {
	case queued > 0 && !g.run.IsOpen():
		g.need(Held, "run", "none is going, with "+plain.Count(queued, "task")+" still to do", "handoff do")
	case g.run.Stalled && !isExplained:
		g.need(Held, "run", "no task can move, with "+plain.Count(queued, "task")+" still to do", "handoff task list")
	}
	return nil
}

func (g *gatherer) addStuck() error {
	stuck, err := task.InState(g.DB, g.Scope, task.Stuck, g.limit)
	if err != nil {
		return err
	}
	for _, t := range stuck {
		g.addTask(t)
	}
	if len(stuck) != g.limit {
		return nil
	}
	total, err := task.CountIn(g.DB, g.Scope, task.Stuck)
	g.digest.Needs.Total += max(0, total-len(stuck))
	return err
}

func (g *gatherer) countQueued() (int, error) {
	waiting, err := task.CountIn(g.DB, g.Scope, task.Waiting)
	if err != nil {
		return 0, err
	}
	ready, err := task.CountIn(g.DB, g.Scope, task.Ready)
	return waiting + ready, err
}

func (g *gatherer) addTask(t *task.Task) {
	g.seats[strings.ToLower(t.Worker.Name)], g.seats[strings.ToLower(t.Reviewer.Name)] = t, t
	switch {
	case !t.NeedsPerson() && g.run.Held.Cause == task.CauseEnvironment:
		// It stands still with its run.
	case !t.NeedsPerson():
		g.addTaskUnderWay(t)
	case t.Why == g.run.Held:
		// The run's own line frees all such tasks at once.
	case t.Why.Cause == task.CauseApproval:
		g.need(Approval, t.Key, describeApproval(t), t.Why.Command)
	case t.Why.Cause == task.CauseQuestion:
		g.need(Question, t.Key, t.Why.Text, t.Why.Command)
	case t.State == task.Stuck:
		g.need(Stuck, t.Key, "stuck: "+t.Why.Text, t.Why.Command)
	default:
		g.need(Stuck, t.Key, t.Why.Text, t.Why.Command)
	}
}

func describeApproval(t *task.Task) string {
	size := fmt.Sprintf("(+%d -%d)", t.Checked.Added, t.Checked.Removed)
	if t.State == task.Stuck {
		return "awaits your verdict " + size + ": " + t.Why.Text
	}
	return "awaits your verdict " + size + ": " + t.Title
}

func (g *gatherer) addTaskUnderWay(t *task.Task) {
	seat := t.ActiveSeat()
	who := task.ClientName(cmp.Or(seat.Client, t.Worker.Client))
	if t.Borrowed {
		who = seat.Name
	}
	w := Work{Name: t.Key, Busy: true, Since: t.Started.UTC()}
	doing := t.Doing()
	if a := g.agentAtWorkOn(t); a != nil && a.State == team.Idle && !a.Session.HasJob {
		doing, w.Busy, w.Since, w.Words = "idle", false, a.Since.UTC(), a.Turn.LastWords
	}
	w.Text = strings.TrimPrefix(who+", "+doing+", "+plain.Age(g.Now().Sub(w.Since)), ", ")
	if t.Why.Text != "" {
		w.Text += "; " + t.Why.Text
	}
	g.work(w)
}

// agentAtWorkOn returns the agent whose turn it is with a task, or nil while the task is with the courier or the person.
func (g *gatherer) agentAtWorkOn(t *task.Task) *team.Agent {
	if t.Stage != task.StageWork && t.Stage != task.StageReview {
		return nil
	}
	return g.byName[strings.ToLower(t.ActiveSeat().Name)]
}

// addLanded adds the tasks that were done since the person last looked.
func (g *gatherer) addLanded() error {
	looked := lastLook(g.Home, g.Scope)
	if looked > g.digest.lastEvent {
		looked = 0 // The store was replaced, and its events count from the start again.
	}
	done, total, err := task.DoneAfter(g.DB, g.Scope, looked, g.limit)
	if err != nil {
		return fmt.Errorf("read the tasks that are done: %w", err)
	}
	if len(done) == 0 {
		return nil
	}
	if err := usage.Fill(g.DB, usage.Prices(g.Settings(g.Scope).Prices), done...); err != nil {
		return fmt.Errorf("sum what the tasks have used: %w", err)
	}
	for _, t := range done {
		title := t.Title
		if t.Reverted != "" {
			title = "(reverted) " + title
		}
		g.digest.Landed.add(Landed{
			Name: g.name(t.Key), Title: title, Added: t.Checked.Added, Removed: t.Checked.Removed, Rounds: t.Rounds, Spent: t.Spent,
			Merged: t.Options != nil && t.Options.Land != task.LandNone, At: t.Updated.UTC(),
		})
	}
	g.digest.Landed.Total += max(0, total-len(done))
	return nil
}
