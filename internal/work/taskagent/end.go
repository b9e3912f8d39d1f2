package taskagent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
	"handoff/internal/work/workspace"
)

// graceTime is how long a process is given to end by itself before it is killed.
const graceTime = 3 * time.Second

// End ends the task's own agents, with their panes and whatever they left running, and frees their names.
func End(ctx context.Context, r *delivery.Request, t *task.Task) error {
	var failures []error
	for _, name := range []string{t.Worker.Name, t.Reviewer.Name} {
		if err := endAgent(ctx, r, t, name); err != nil {
			failures = append(failures, fmt.Errorf("end %s: %w", name, err))
		}
	}
	return errors.Join(failures...)
}

func endAgent(ctx context.Context, r *delivery.Request, t *task.Task, name string) error {
	a, err := team.Get(r.DB, r.Scope, name)
	if err != nil {
		return err
	}
	if a == nil || a.Session.Duty.Task != t.ID {
		return nil
	}
	if err := endSession(ctx, r, name); err != nil {
		return err
	}
	err = r.DB.Write(func(tx store.Q) error {
		if err := dropUnread(tx, delivery.Box(a)); err != nil {
			return err
		}
		return closeQuestions(tx, delivery.Box(a))
	})
	if err != nil {
		return err
	}
	return workspace.Forget(r.Service, a)
}

// endSession leaves a name with no pane and no process, also if a launch was cut off before it enrolled anybody.
func endSession(ctx context.Context, r *delivery.Request, name string) error {
	a, err := team.Get(r.DB, r.Scope, name)
	if err != nil {
		return fmt.Errorf("look up %s: %w", name, err)
	}
	// Processes are found first, since the client's children lose their parent once it ends.
	var own []proc.ID
	if a != nil {
		own = processesOf(ctx, r.Home, a)
	}
	ofPanes, err := workspace.CloseWindows(ctx, r, name)
	if err != nil {
		return err
	}
	if err := endProcesses(ctx, append(own, ofPanes...)); err != nil {
		return err
	}
	if a == nil {
		return nil
	}
	// As it ends, a client runs a last hook, and what it started may have started more.
	if err := endProcesses(ctx, processesOf(ctx, r.Home, a)); err != nil {
		return err
	}
	_, err = r.Observe(ctx, a)
	return err
}

// processesOf returns the agent's client, and what it has started in its lane. What anybody else runs there is left out.
func processesOf(ctx context.Context, h home.Home, a *team.Agent) []proc.ID {
	own := []proc.ID{a.Process, a.PaneProcess()}
	if a.Session.Duty.Task == "" {
		return own
	}
	inLane, _ := proc.WorkingIn(ctx, delivery.LaneDir(a)) // Closing the lane reports it if they cannot be listed.
	spool := h.Spool(a.Scope, a.Name)
	for _, p := range inLane {
		if p.Environ().Get(home.SpoolVar) == spool || descendsFrom(p, a.Process) {
			own = append(own, p.ID)
		}
	}
	return own
}

func descendsFrom(p proc.Info, ancestor proc.ID) bool {
	for found := true; found; p, found = proc.Get(p.Parent) {
		if p.ID == ancestor {
			return true
		}
	}
	return false
}

// endProcesses asks the processes to end, and kills those that do not.
func endProcesses(ctx context.Context, processes []proc.ID) error {
	for _, signal := range []func(proc.ID) error{proc.ID.Terminate, proc.ID.Kill} {
		processes = stillRunning(processes)
		for _, p := range processes {
			_ = signal(p) // One that cannot be signalled is named below.
		}
		for deadline := time.Now().Add(graceTime); len(processes) > 0 && time.Now().Before(deadline); {
			if err := watch.Pause(ctx, 5*time.Millisecond); err != nil {
				return err
			}
			processes = stillRunning(processes)
		}
	}
	if len(processes) > 0 {
		return fmt.Errorf("the process %d does not end", processes[0].PID)
	}
	return nil
}

func stillRunning(processes []proc.ID) []proc.ID {
	return slices.DeleteFunc(processes, func(p proc.ID) bool { return p.PID == 0 || !p.Alive() })
}
