package taskpull

import (
	"context"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/platform/github"
	"handoff/internal/work/tasklane"
)

// Publish takes task.StepPublish.
func Publish(ctx context.Context, r *delivery.Request, job task.Job) (task.Outcome, error) {
	outcome, err := publish(ctx, r, job)
	if err != nil {
		return afterFailure(&job.Task, err)
	}
	return outcome, nil
}

func publish(ctx context.Context, r *delivery.Request, job task.Job) (task.Outcome, error) {
	t, root := &job.Task, job.Run.Root
	repository, err := github.DefaultRepository(ctx, root)
	if err != nil {
		return task.Outcome{}, err
	}
	base, owner := github.BaseRemote(ctx, root), repository.Owner
	if base != "origin" { // Origin is a fork.
		owner = github.OriginOwner(ctx, root)
	}
	head := owner + ":" + branchOf(t)
	pull, err := findPull(ctx, repository, t, head)
	if err != nil {
		return task.Outcome{}, err
	}
	if pull.IsMerged() {
		return task.Outcome{PR: pull.URL, Unpushed: pull.Head.Commit != t.Checked.Commit}, nil
	}
	isClosed := pull.URL != "" && !pull.IsOpen()
	if isClosed && !t.Reopen {
		return closedUnmerged(t, pull), nil
	}

	if outcome, err := pushWork(ctx, r, job); err != nil || outcome.Result != task.Succeeded {
		return outcome, err
	}
	if pull.URL != "" {
		err := renew(ctx, repository, pull, t)
		// GitHub refuses to reopen some pull requests, and only then is there a second one.
		if !isClosed || github.TroubleOf(err) != github.Refused {
			return task.Outcome{PR: pull.URL}, err
		}
	}
	if base == "origin" {
		if err := pushMissingBase(ctx, job); err != nil {
			return task.Outcome{}, err
		}
	}
	pull, err = repository.OpenPull(ctx, github.NewPull{Title: oneLine(t.Title, maxTitle), Body: describe(t), Head: head, Base: t.Options.Onto})
	if github.TroubleOf(err) == github.Refused {
		// The request of a courier that was killed may have got through meanwhile.
		if found, _ := findPull(ctx, repository, t, head); found.IsOpen() {
			return task.Outcome{PR: found.URL}, nil
		}
	}
	return task.Outcome{PR: pull.URL}, err
}

// findPull returns the task's pull request, whether or not it was recorded. Without one, the URL is empty.
func findPull(ctx context.Context, repository github.Repository, t *task.Task, head string) (github.Pull, error) {
	pulls, err := repository.PullsFrom(ctx, head)
	if err != nil {
		return github.Pull{}, err
	}
	counts := func(p github.Pull) bool { return p.IsOpen() || p.IsMerged() }
	if at := slices.IndexFunc(pulls, counts); at >= 0 {
		return pulls[at], nil
	}
	if len(pulls) > 0 {
		return pulls[0], nil
	}
	if t.PR != "" {
		return repository.PullAt(ctx, t.PR)
	}
	return github.Pull{}, nil
}

// pushWork brings the checked commit to the task's branch on origin. If other people's commits are in the way,
// it merges them into the lane instead, since that merge has passed no gate.
func pushWork(ctx context.Context, r *delivery.Request, job task.Job) (task.Outcome, error) {
	repo, ours := gitOf(job), job.Task.Checked.Commit
	theirs, err := fetchPushed(ctx, job)
	if err != nil {
		return task.Outcome{}, err
	}
	if pushed, err := repo.Holds(ctx, theirs, ours); err != nil || pushed {
		return task.Outcome{}, err
	}
	if theirs != "" {
		isAhead, err := repo.Holds(ctx, ours, theirs)
		if err != nil {
			return task.Outcome{}, err
		}
		if !isAhead {
			return mergeIn(ctx, r, job, pushedByOthers(theirs))
		}
	}
	return task.Outcome{}, repo.Push(ctx, "origin", ours, branchOf(&job.Task))
}

func pushedByOthers(commit string) lane.Branch {
	return lane.Branch{Name: "what someone else pushed to the pull request", Commit: commit}
}

// mergeIn merges a commit into the lane. The task then goes to the gate, or to its worker if there are conflicts.
func mergeIn(ctx context.Context, r *delivery.Request, job task.Job, what lane.Branch) (task.Outcome, error) {
	outcome, err := tasklane.MergeIn(ctx, r, job, what)
	if err != nil || outcome.Result != task.Succeeded {
		return outcome, err
	}
	return task.Outcome{Result: task.Merged, Text: what.Name}, nil
}

// pushMissingBase gives origin a run's own branch, since a pull request needs its base there.
func pushMissingBase(ctx context.Context, job task.Job) error {
	repo, onto := gitOf(job), job.Task.Options.Onto
	tip, err := repo.FetchBranch(ctx, "origin", onto)
	if err != nil || tip != "" {
		return err
	}
	return repo.Push(ctx, "origin", job.Task.Lane.Base, onto)
}

// renew reopens a pull request, and brings our part of its description up to date.
func renew(ctx context.Context, repository github.Repository, pull github.Pull, t *task.Task) error {
	var change github.PullChange
	if !pull.IsOpen() {
		change.State = "open"
	}
	if body := redescribe(pull.Body, t); body != pull.Body {
		change.Body = body
	}
	if change == (github.PullChange{}) {
		return nil
	}
	_, err := repository.ChangePull(ctx, pull.Number, change)
	return err
}
