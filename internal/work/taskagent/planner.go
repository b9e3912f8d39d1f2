package taskagent

import (
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
)

// Planning stands in a session's Duty, in place of a task's id, if the agent drafts a plan.
const Planning = "planning"

// ObservePlanner returns what is seen of the agent that drafts a plan.
func ObservePlanner(ctx context.Context, r *delivery.Request, name string) (task.Session, error) {
	return observeAgent(ctx, r, name, closely)
}

// EndPlanner ends the agent that drafts a plan, with its pane, and frees its name.
func EndPlanner(ctx context.Context, r *delivery.Request, name string) error {
	return endAgent(ctx, r, &task.Task{ID: Planning}, name)
}
