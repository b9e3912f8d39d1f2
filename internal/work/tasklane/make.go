package tasklane

import (
	"context"
	"errors"
	"fmt"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
)

// Make takes task.StepMakeLane. The outcome has a text if the work of the earlier tasks conflicts.
func Make(ctx context.Context, r *delivery.Request, job task.Job) (task.Outcome, error) {
	if job.Task.Borrowed {
		return borrow(ctx, r, &job.Task)
	}
	w, err := openJob(ctx, r, job)
	if err != nil {
		return task.Outcome{}, err
	}
	if outcome, stopped := w.untrusted(); stopped {
		return outcome, nil
	}
	start, err := w.start(ctx)
	if unreachable, ok := errors.AsType[git.RemoteError](err); ok {
		return waitForRemote(unreachable), nil
	}
	if err != nil {
		return task.Outcome{}, err
	}
	l, err := w.createLane(ctx, start)
	if err != nil {
		return task.Outcome{}, err
	}
	start = w.repo.StartOf(l)
	outcome := task.Outcome{Lane: task.Lane{Name: l.Name, Dir: l.Dir, Branch: l.MadeWith(), Base: start.Commit}}
	if len(start.Conflicts) > 0 {
		outcome.Text = "The work of the tasks before this one conflicts in:\n" + listFiles(start.Conflicts) + howToResolve
	}
	return outcome, nil
}

// waitForRemote postpones the lane of a pull request, which has to start from the remote's branch.
func waitForRemote(err git.RemoteError) task.Outcome {
	outcome := task.Outcome{Result: task.Postponed, Text: plain.Line(redact.Text(err.Error()), 400), RetryIn: time.Minute}
	if err.NeedsLogin() {
		outcome.Command = "git fetch"
	}
	return outcome
}

func (w *work) createLane(ctx context.Context, start lane.Start) (lane.Lane, error) {
	t := w.task
	return w.repo.CreateOwned(ctx, lane.OwnedSpec{Owner: t.ID, Name: t.Key, Former: t.Lane.Name, Start: start})
}

// start returns the tip of the branch that the task lands on, joined with the work of earlier tasks that went elsewhere.
func (w *work) start(ctx context.Context) (lane.Start, error) {
	base, err := tipFor(ctx, w.repo, w.options)
	if err != nil {
		return lane.Start{}, err
	}
	commits := []string{base.Commit}
	for _, id := range w.task.After {
		earlier, err := task.Get(w.request.DB, id)
		if err != nil {
			return lane.Start{}, fmt.Errorf("look up the task %s: %w", id, err)
		}
		if earlier == nil || earlier.Commit == "" || earlier.Options == nil || isOnBranchOf(*earlier.Options, w.options) {
			continue
		}
		if earlier.Options.Land == task.LandPR {
			if _, err := w.repo.FetchBranch(ctx, earlier.Options.Onto); err != nil {
				return lane.Start{}, err
			}
		}
		commits = append(commits, earlier.Commit)
	}
	return w.repo.Join(ctx, w.task.Key, commits...)
}

// isOnBranchOf reports whether an earlier task has landed on the very branch that a later one starts from.
// Its commit is then not looked for, since the person may have rebased the branch.
func isOnBranchOf(earlier, later task.Options) bool {
	sameSide := (earlier.Land == task.LandPR) == (later.Land == task.LandPR)
	return earlier.Land != task.LandNone && earlier.Onto == later.Onto && sameSide
}

// tipFor returns where the integration branch stands. For pull requests that is on its remote, if it is there.
func tipFor(ctx context.Context, repo *lane.Repo, options task.Options) (lane.Branch, error) {
	base, err := repo.Integration(ctx)
	if err != nil || options.Land != task.LandPR {
		return base, err
	}
	theirs, err := repo.FetchBranch(ctx, base.Name)
	if theirs != "" {
		base.Commit = theirs
	}
	return base, err
}

// borrow names the lane in which the task's agent works already.
func borrow(ctx context.Context, r *delivery.Request, t *task.Task) (task.Outcome, error) {
	a, err := team.Get(r.DB, t.Scope, t.Worker.Name)
	if err != nil {
		return task.Outcome{}, fmt.Errorf("look up the agent %s: %w", t.Worker.Name, err)
	}
	if a == nil {
		return blocked("handoff task cancel "+t.Key, "its agent %s is no longer in the team", t.Worker.Name), nil
	}
	if _, inGit := git.Find(a.Session.Dir); !inGit {
		return task.Outcome{Lane: task.Lane{Dir: a.Session.Dir}}, nil
	}
	repo, err := lane.Open(ctx, r.Home, a.Session.Dir)
	if err != nil {
		return task.Outcome{}, err
	}
	l, err := repo.Find("")
	if err != nil {
		return task.Outcome{}, err
	}
	return task.Outcome{Lane: task.Lane{Name: l.Name, Dir: l.Dir, Branch: l.Branch, Base: l.Head}}, nil
}
