// Package tasklane does the git work of a task: its lane, its gate, its landing and its reverse.
//
// Each step may be killed at any point and taken again. It learns what was done from the repository, never from memory.
// The gate and the protected paths come from the task's options, which the person has confirmed, and never from a lane.
package tasklane

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
)

// gateTries is how often a gate that fails is run, since a test may fail by chance.
const gateTries = 2

// work is one task in its repository.
type work struct {
	request *delivery.Request
	repo    *lane.Repo
	task    *task.Task
	options task.Options
}

// open opens the repository at root with the task's branch as the integration branch.
func open(ctx context.Context, r *delivery.Request, root string, t *task.Task) (*work, error) {
	repo, err := lane.Open(ctx, r.Home, root)
	if err != nil {
		return nil, err
	}
	w := &work{request: r, repo: repo, task: t}
	if t.Options != nil {
		w.options = *t.Options
	}
	repo.Onto(w.options.Onto)
	return w, nil
}

func openJob(ctx context.Context, r *delivery.Request, job task.Job) (*work, error) {
	return open(ctx, r, cmp.Or(job.Run.Root, job.Task.Lane.Dir), &job.Task)
}

func (w *work) gates() lane.Gates {
	return lane.Gates{Gate: w.options.Gate, Check: w.task.Check, Tries: gateTries}
}

// findLane returns the task's lane, if its folder is there.
func (w *work) findLane() (lane.Lane, bool) {
	l, ok := w.repo.Owned(w.task.ID)
	if w.task.Borrowed {
		l, ok = w.repo.At(w.task.Lane.Dir)
	}
	return l, ok && !l.Missing
}

// lane returns the task's lane. One that somebody has removed is made again from its branch.
func (w *work) lane(ctx context.Context) (lane.Lane, error) {
	if l, ok := w.findLane(); ok {
		return l, nil
	}
	if w.task.Borrowed {
		return lane.Lane{}, fault.Refuse("its agent's lane %s is gone", w.task.Lane.Dir)
	}
	return w.createLane(ctx, lane.Start{Commit: cmp.Or(w.task.Checked.Commit, w.task.Lane.Base)})
}

// withNotices adds what the repository has done on the way, such as setting files aside.
func (w *work) withNotices(text string) string {
	return strings.TrimSpace(text + "\n" + strings.Join(w.repo.TakeNotices(), "\n"))
}

func rejected(format string, args ...any) task.Outcome {
	return task.Outcome{Result: task.Rejected, Text: fmt.Sprintf(format, args...)}
}

func blocked(command, format string, args ...any) task.Outcome {
	return task.Outcome{Result: task.Blocked, Text: fmt.Sprintf(format, args...), Command: command}
}

// untrusted stops a task whose lane_setup may not run, as after a change to the project's settings has landed.
func (w *work) untrusted() (task.Outcome, bool) {
	if w.repo.Settings.LaneSetup == "" {
		return task.Outcome{}, false
	}
	err := w.repo.Settings.MayRun(w.repo.Home, "lane_setup")
	return blocked("handoff trust && handoff task retry "+w.task.Key, "%v", err), err != nil
}
