package op

import (
	"context"
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/work/budget"
	"handoff/internal/work/taskagent"
	"handoff/internal/work/tasklane"
	"handoff/internal/work/taskpull"
)

func schedulerRows() []Row { return []Row{ObserveTasks, TakeStep} }

// ObserveTasks gathers the facts that task.Plan needs.
var ObserveTasks = Op[task.View, task.Facts]{Name: "observe tasks", Who: Courier, Needs: NeedsTeam, Do: observeTasks}

// TakeStep takes a step that the scheduler has recorded. A step that was taken already gives the same outcome again.
var TakeStep = Op[task.Job, task.Outcome]{Name: "take step", Who: Courier, Needs: NeedsTeam, Do: takeStep}

func observeTasks(ctx context.Context, r *delivery.Request, view task.View) (task.Facts, error) {
	sessions, err := taskagent.Observe(ctx, r, view)
	if err != nil {
		return task.Facts{}, err
	}
	facts := task.Facts{Sessions: sessions, Stopped: r.StopReason(r.Scope)}
	if err := budget.Observe(ctx, r.Service, view, &facts); err != nil {
		return task.Facts{}, fmt.Errorf("see what has been spent: %w", err)
	}
	return facts, nil
}

func takeStep(ctx context.Context, r *delivery.Request, job task.Job) (task.Outcome, error) {
	switch job.Step.Kind {
	case task.StepMakeLane:
		return tasklane.Make(ctx, r, job)
	case task.StepLaunch:
		return taskagent.Launch(ctx, r, job)
	case task.StepTell:
		return taskagent.Tell(ctx, r, job)
	case task.StepCheck:
		return tasklane.Check(ctx, r, job)
	case task.StepLand:
		return tasklane.Land(ctx, r, job)
	case task.StepPublish:
		return taskpull.Publish(ctx, r, job)
	case task.StepFollowPull:
		return taskpull.Follow(ctx, r, job)
	case task.StepCleanUp:
		if err := taskagent.End(ctx, r, &job.Task); err != nil {
			return task.Outcome{}, err
		}
		return tasklane.Close(ctx, r, job)
	}
	return task.Outcome{}, fmt.Errorf("this version knows no step %q", job.Step.Kind)
}
