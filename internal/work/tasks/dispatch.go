package tasks

import (
	"context"
	"fmt"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/work/orchestrate"
)

// Dispatch adds a task that is to land, for an agent that is there already. The agent and its lane stay when it ends.
func Dispatch(ctx context.Context, r *delivery.Request, given orchestrate.Task) (Added, error) {
	if strings.TrimSpace(given.Text) == "" && given.Issue != "" {
		given.Text = "Resolve issue #" + strings.TrimPrefix(given.Issue, "#") + "."
	}
	d, remarks, err := draftFromText(r, given.Text)
	if err != nil {
		return Added{}, err
	}
	loan, err := orchestrate.Borrow(ctx, r, given)
	if err != nil {
		return Added{}, err
	}
	d.Agent, d.Client, d.Issue = loan.Agent.Name, loan.Agent.Client, loan.Issue
	d.Lane = task.Lane{Name: loan.Lane.Name, Dir: loan.Lane.Dir, Branch: loan.Lane.Branch}
	d.Body = strings.TrimSpace(d.Body + "\n\n" + loan.IssueText)
	// A lane holds one task's work at a time.
	active, err := task.Active(r.DB, r.Scope)
	if err != nil {
		return Added{}, fmt.Errorf("list the open tasks: %w", err)
	}
	for _, t := range active {
		sharesLane := team.Same(t.Worker.Name, d.Agent) || t.Lane.Dir == d.Lane.Dir
		if t.IsOpen() && sharesLane {
			d.After = append(d.After, t.ID)
		}
	}
	return addBatch(ctx, r, []Draft{d}, append(remarks, loan.Warnings...))
}
