package orchestrate

import (
	"context"
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
)

// Loan is an agent and its lane, ready for a task that is to land from there.
type Loan struct {
	Agent            *team.Agent
	Lane             lane.Lane
	Issue, IssueText string
	Warnings         []string
}

// Borrow does all that Dispatch does but send the task, which is left to the scheduler.
func Borrow(ctx context.Context, r *delivery.Request, t Task) (Loan, error) {
	if mail.Host(t.To) != "" {
		return Loan{}, fault.Refuse("work on another host cannot be landed from here").WithHint("leave --land out")
	}
	w, err := open(ctx, r, t.Local)
	if err != nil {
		return Loan{}, err
	}
	defer w.close()
	a, err := w.assign(ctx, t.To)
	if err != nil {
		return Loan{}, err
	}
	agent, err := team.Get(r.DB, r.Scope, a.to)
	if err != nil {
		return Loan{}, fmt.Errorf("look up %s: %w", a.to, err)
	}
	if agent == nil || agent.Session.Duty.Task != "" {
		return Loan{}, fault.Refuse("%s ends with the task that it has", a.to).WithHint("add a task with a worker of its own: `handoff task add TEXT`")
	}
	if a.lane.Name == lane.Main || a.lane.Branch == a.base.Name {
		return Loan{}, fault.Refuse("%s has no lane of its own, so there is nothing to land from", a.to).
			WithHint("use `handoff do TEXT`, which makes one, or start agents with `handoff start --worktrees`")
	}
	if t.Issue != "" {
		if err := w.addIssue(ctx, &a, t.Issue); err != nil {
			return Loan{}, err
		}
	}
	if t.Fresh {
		if err := w.startFreshSession(ctx, a.to); err != nil {
			return Loan{}, err
		}
	}
	return Loan{Agent: agent, Lane: a.lane, Issue: a.issue, IssueText: a.issueText, Warnings: a.warnings}, nil
}
