package op

import (
	"context"
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
)

func schedulerRows() []Row { return []Row{ObserveTasks, TakeStep} }

// ObserveTasks gathers the facts that task.Plan needs.
var ObserveTasks = Op[task.View, task.Facts]{Name: "observe tasks", Who: Courier, Needs: NeedsTeam, Do: observeTasks}

// TakeStep takes a step that the scheduler has recorded. A step that was taken already gives the same outcome again.
var TakeStep = Op[task.Job, task.Outcome]{Name: "take step", Who: Courier, Needs: NeedsTeam, Do: takeStep}

func observeTasks(_ context.Context, r *delivery.Request, _ task.View) (task.Facts, error) {
	facts := task.Facts{Stopped: r.StopReason(r.Scope)}
	return facts, nil
}

func takeStep(_ context.Context, _ *delivery.Request, job task.Job) (task.Outcome, error) {
	return task.Outcome{}, fmt.Errorf("this version knows no step %q", job.Step.Kind)
}
