// Package tasklane does the git work of a task: its lane, its gate, its landing and its reverse.
package tasklane

import (
	"context"
	"errors"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
)

// Make takes task.StepMakeLane.
func Make(context.Context, *delivery.Request, task.Job) (task.Outcome, error) {
	return task.Outcome{}, errors.ErrUnsupported
}

// Check takes task.StepCheck.
func Check(context.Context, *delivery.Request, task.Job) (task.Outcome, error) {
	return task.Outcome{}, errors.ErrUnsupported
}

// Land takes task.StepLand.
func Land(context.Context, *delivery.Request, task.Job) (task.Outcome, error) {
	return task.Outcome{}, errors.ErrUnsupported
}

// Close closes the task's lane, once its agents have ended. The outcome's text says where any unlanded work is.
func Close(context.Context, *delivery.Request, task.Job) (task.Outcome, error) {
	return task.Outcome{}, errors.ErrUnsupported
}
