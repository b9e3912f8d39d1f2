// Package taskagent starts, tells, watches and ends the agents that work on tasks and review them.
package taskagent

import (
	"context"
	"errors"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
)

// Observe returns what is seen of the agents of the active tasks, by their names.
func Observe(context.Context, *delivery.Request, task.View) (map[string]task.Session, error) {
	return nil, errors.ErrUnsupported
}

// Launch takes task.StepLaunch.
func Launch(context.Context, *delivery.Request, task.Job) (task.Outcome, error) {
	return task.Outcome{}, errors.ErrUnsupported
}

// Tell takes task.StepTell.
func Tell(context.Context, *delivery.Request, task.Job) (task.Outcome, error) {
	return task.Outcome{}, errors.ErrUnsupported
}

// End ends the task's agents, with their panes and whatever they left running.
func End(context.Context, *delivery.Request, *task.Task) error {
	return errors.ErrUnsupported
}
