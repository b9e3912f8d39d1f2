package tasklane

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/redact"
)

// GateResult is a run of a task's gate and check that was asked for. It is cleared of secrets.
type GateResult struct {
	Task    string `json:"task"`
	Passed  bool   `json:"passed"`
	Summary string `json:"summary"`
	// Output is the end of what a command that failed has printed.
	Output string `json:"output"`
	// Left are the files that the commands have made, and that a hand-back would commit.
	Left []string `json:"left"`
}

// String is the result as an agent or a person reads it.
func (g GateResult) String() string {
	text := strings.TrimSpace(g.Output + "\nFor the task " + g.Task + ", " + g.Summary + ".")
	if len(g.Left) > 0 {
		text += "\nThese files are new, and git does not ignore them. Delete those that are no part of your work: " + lane.Abbreviate(g.Left)
	}
	return text
}

// Gate runs the gate and the check of the caller's task on its lane as that is, and changes nothing about the task.
// The caller has no say in what runs, where, or in which environment: all of that is as the person confirmed it.
func Gate(ctx context.Context, r *delivery.Request, _ struct{}) (GateResult, error) {
	t, err := taskOfCaller(r)
	if err != nil {
		return GateResult{}, err
	}
	if r.Agent != nil {
		if ctx, err = asThePerson(ctx, r, t); err != nil {
			return GateResult{}, err
		}
	}
	w, err := open(ctx, r, t.Lane.Dir, t)
	if err != nil {
		return GateResult{}, err
	}
	if t.Borrowed && r.Agent != nil && !w.repo.Settings.GateAllowed() {
		return GateResult{}, fault.Refuse("the task %s did not come from `handoff do`, so nobody has allowed you to have its gate run", t.Key).
			WithHint(`run the tests yourself; or the user can put "allow_gate": true in ~/.handoffrc`)
	}
	l, ok := w.findLane()
	if !ok {
		return GateResult{}, fault.Refuse("%s is no longer the lane of the task %s", t.Lane.Dir, t.Key).WithHint("tell the user")
	}
	gates := w.gates()
	gates.Tries = 1
	ran, err := w.repo.RunGates(ctx, l, gates, false)
	result := GateResult{Task: t.Key, Passed: true, Summary: describePassed(gates, false), Left: append([]string{}, ran.Left...)}
	if failed, ok := errors.AsType[*lane.FailedError](err); ok {
		result.Passed, result.Summary, result.Output, err = false, failed.Summary(), redact.Text(failed.Tail), nil
	}
	result.Summary = redact.Text(result.Summary)
	return result, err
}

// taskOfCaller returns the open task that an agent works on or reviews, or in whose lane a person stands.
func taskOfCaller(r *delivery.Request) (*task.Task, error) {
	active, err := task.Active(r.DB, r.Scope)
	if err != nil {
		return nil, fmt.Errorf("list the tasks: %w", err)
	}
	for _, t := range active {
		if t.IsOpen() && t.Lane.Dir != "" && isCallers(r, t) {
			return t, nil
		}
	}
	if r.Agent != nil {
		return nil, fault.Refuse("%s has no open task, and `handoff gate` runs only a task's gate", r.Agent.Name).
			WithHint("run the project's tests yourself")
	}
	return nil, fault.Refuse("this is not the lane of an open task, and `handoff gate` runs only a task's gate").
		WithHint("go to a lane that `handoff task list` names")
}

func isCallers(r *delivery.Request, t *task.Task) bool {
	switch a := r.Agent; {
	case a == nil:
		return files.Within(t.Lane.Dir, r.Dir)
	case a.Scope != t.Scope:
		return false
	case t.Borrowed && strings.EqualFold(a.Name, t.Worker.Name):
		return true
	default:
		return a.Session.Duty.Task == t.ID
	}
}

// asThePerson returns a context with the environment of the person's latest `do` or `restore`.
func asThePerson(ctx context.Context, r *delivery.Request, t *task.Task) (context.Context, error) {
	run, err := task.LastRun(r.DB, t.Scope)
	if err != nil {
		return nil, fmt.Errorf("look up the run: %w", err)
	}
	env := run.Keeper.Environ()
	if env == nil {
		return nil, fault.Refuse("the run was cut off, and the gate needs the user's environment").WithHint("the user must run `handoff do`")
	}
	return proc.OnBehalf(ctx, func() proc.Env { return env }, t.Lane.Dir), nil
}
