package op

import (
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
	"handoff/internal/work/orchestrate"
	"handoff/internal/work/tasklane"
	"handoff/internal/work/tasks"
)

func taskRows() []Row {
	return []Row{
		AddTask, DispatchToLand, ListTasks, ShowTask, DiffTask,
		EditTask, CancelTask, RetryTask, ApproveTask, RejectTask, RevertTask,
		PrepareRun, StartRun, FollowRun, KeepRun, DraftPlan,
	}
}

// The rows that agents may run too, also from a sandbox. None of them starts anything.
var (
	// AddTask adds one task, or those of a plan.
	AddTask = Op[tasks.AddOptions, tasks.Added]{Name: "task add", Who: Everyone, Needs: NeedsTeam, Spool: true, Do: tasks.Add}
	// DispatchToLand adds a task that is to land, for an agent that is there already.
	DispatchToLand = Op[orchestrate.Task, tasks.Added]{Name: "task dispatch", Who: Everyone, Needs: NeedsTeam, Spool: true, Do: tasks.Dispatch}
	// ListTasks lists the open tasks, or all.
	ListTasks = Op[tasks.ListOptions, tasks.List]{Name: "task list", Who: Everyone, Needs: NeedsTeam, Spool: true, Do: tasks.ListTasks}
	// ShowTask returns the task with an id or a key, and its history.
	ShowTask = Op[string, tasks.Detail]{Name: "task show", Who: Everyone, Needs: NeedsTeam, Spool: true, Do: tasks.Show}
	// DiffTask returns the whole change of the task with an id or a key.
	DiffTask = Op[string, string]{Name: "task diff", Who: Everyone, Needs: NeedsTeam, Spool: true, Do: tasks.Diff}
)

// The person's decisions about one task.
var (
	// EditTask changes a task's text, order, check or client.
	EditTask = Op[tasks.EditOptions, tasks.Changed]{
		Name: "task edit", Who: People, Refusal: refuseToDecide, Needs: NeedsCourier, Do: tasks.Edit,
	}
	// CancelTask ends the task with an id or a key, and keeps its work.
	CancelTask = Op[string, tasks.Changed]{
		Name: "task cancel", Who: People, Refusal: refuseToDecide, Needs: NeedsCourier, Do: tasks.Cancel,
	}
	// RetryTask revives a stuck or cancelled task.
	RetryTask = Op[tasks.RetryOptions, tasks.Changed]{
		Name: "task retry", Who: People, Refusal: refuseToDecide, Needs: NeedsCourier, Do: tasks.Retry,
	}
	// ApproveTask approves the tree that was handed back.
	ApproveTask = Op[tasks.ApproveOptions, tasks.Changed]{
		Name: "task approve", Who: People, Refusal: refuseToDecide, Needs: NeedsCourier, Do: tasks.Approve,
	}
	// RejectTask sends a task back to its worker.
	RejectTask = Op[tasks.RejectOptions, tasks.Changed]{
		Name: "task reject", Who: People, Refusal: refuseToDecide, Needs: NeedsCourier, Check: tasks.RejectOptions.Check, Do: tasks.Reject,
	}
	// RevertTask lands the reverse of a task.
	RevertTask = Op[tasks.RevertOptions, tasklane.RevertResult]{
		Name: "task revert", Who: People, Refusal: refuseToDecide, Needs: NeedsTeam, Do: tasks.Revert,
	}
)

// The parts of `do`. Only the person runs it, since it sets the gate and the budget, and lends their rights to both.
var (
	// PrepareRun says what `do` would do.
	PrepareRun = Op[tasks.DoOptions, *tasks.Proposal]{Name: "prepare run", Who: People, Refusal: refuseToRun, Needs: NeedsTeam, Do: tasks.Prepare}
	// StartRun does what the person has confirmed.
	StartRun = Op[tasks.StartOptions, tasks.Started]{Name: "start run", Who: People, Refusal: refuseToRun, Needs: NeedsCourier, Do: tasks.Start}
	// FollowRun shows a run's progress until nothing can move.
	FollowRun = Op[tasks.FollowOptions, tasks.Outcome]{Name: "follow run", Who: People, Refusal: refuseToRun, Needs: NeedsTeam, Do: tasks.Follow}
)

// DraftPlan has a read-only agent write a plan.
var DraftPlan = Op[tasks.PlanOptions, tasks.Drafted]{
	Name: "plan", Who: People, Needs: NeedsCourier, Check: tasks.PlanOptions.Check, Do: tasks.DraftPlan,
	Refusal: func() error {
		return fault.Refuse("only the user may run `handoff plan`, since it starts another agent").
			WithHint("write the checklist yourself, for the user's `handoff do --plan FILE` or your `handoff task add --plan FILE`")
	},
}

// KeepRun makes this process the keeper of a scope's run. It does nothing unless that run names the process.
var KeepRun = Op[string, None]{
	Name: "keep run", Who: Everyone, Needs: NeedsHome | NeedsUnix,
	Do: func(ctx context.Context, r *delivery.Request, scope string) (None, error) {
		return None{}, tasks.Keep(ctx, r, scope)
	},
}

func refuseToDecide() error {
	return fault.Refuse("only the user may edit, cancel, retry, approve, reject or revert a task").
		WithHint("tell them what you would do and why, with `handoff send user TEXT`")
}

func refuseToRun() error {
	return fault.Refuse("only the user may run `handoff do`, in a shell of their own, since it sets the gate and the budget").
		WithHint("add tasks with `handoff task add TEXT`; a run that is going takes them up, and otherwise the user's next `handoff do`")
}
