package taskpull

import (
	"context"
	"fmt"
	"slices"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/platform/github"
	"handoff/internal/work/tasklane"
)

const (
	// pauseForEach is the least pause between two looks, for each open pull request of the scope. A look takes up to six
	// requests, so however many are open they use less than half of the 5,000 that GitHub allows in an hour.
	pauseForEach = 10 * time.Second
	// quietPause is the pause for a pull request on which nothing has happened for long.
	quietPause = 5 * time.Minute
	// longestPause stays below the hour at which the scheduler takes a pause for a wrong clock.
	longestPause = 45 * time.Minute
)

// pause returns the time until the next look. It grows with the time for which the pull request has been quiet.
func pause(quiet time.Duration, open int) time.Duration {
	return min(max(min(quiet/10, quietPause), time.Duration(open)*pauseForEach), longestPause)
}

// look is one look at a task's pull request.
type look struct {
	request    *delivery.Request
	job        task.Job
	repository github.Repository
	pull       github.Pull
	next       time.Duration
}

// Follow takes task.StepFollowPull.
func Follow(ctx context.Context, r *delivery.Request, job task.Job) (task.Outcome, error) {
	outcome, err := follow(ctx, r, job)
	if err != nil {
		return afterFailure(&job.Task, err)
	}
	return outcome, nil
}

func follow(ctx context.Context, r *delivery.Request, job task.Job) (task.Outcome, error) {
	repository, err := github.RepositoryAt(job.Run.Root, job.Task.PR)
	if err != nil {
		return task.Outcome{}, err
	}
	pull, err := repository.PullAt(ctx, job.Task.PR)
	if err != nil {
		return task.Outcome{}, err
	}
	open, err := task.CountIn(r.DB, job.Task.Scope, task.Landing)
	if err != nil {
		return task.Outcome{}, fmt.Errorf("count the open pull requests: %w", err)
	}
	l := look{request: r, job: job, repository: repository, pull: pull, next: pause(r.Now().Sub(pull.UpdatedAt), max(open, 1))}
	switch {
	case pull.IsMerged():
		return l.merged(ctx)
	case !pull.IsOpen():
		return closedUnmerged(&job.Task, pull), nil
	case pull.Conflicts():
		if outcome, err := l.conflict(ctx); err != nil || outcome.Result != task.Succeeded {
			return outcome, err
		}
	}
	return l.news(ctx)
}

// merged ends the task once its base has the merge, so that the tasks after it start from there.
func (l look) merged(ctx context.Context) (task.Outcome, error) {
	repo, onto := gitOf(l.job), l.job.Task.Options.Onto
	remote := github.BaseRemote(ctx, repo.Dir)
	tip, err := repo.FetchBranch(ctx, remote, onto)
	if err != nil {
		return task.Outcome{}, err
	}
	hasMerge, err := repo.Holds(ctx, tip, l.pull.MergeCommit)
	if err != nil {
		return task.Outcome{}, err
	}
	if hasMerge {
		return task.Outcome{Commit: l.pull.MergeCommit}, nil
	}
	text := fmt.Sprintf("%s was merged into %s, and %s/%s does not have that merge yet", l.pull.URL, l.pull.Base.Branch, remote, onto)
	// The remote may lag behind GitHub's word for a moment.
	if l.pull.Base.Branch == onto && l.request.Now().Sub(l.pull.MergedAt) < quietPause {
		return waitFor(text, "", l.next), nil
	}
	return waitFor(text, "handoff task cancel "+l.job.Task.Key, l.next), nil
}

// conflict merges the base into the lane. It succeeds, and does nothing, if GitHub's finding is out of date.
func (l look) conflict(ctx context.Context) (task.Outcome, error) {
	repo := gitOf(l.job)
	tip, err := repo.FetchBranch(ctx, github.BaseRemote(ctx, repo.Dir), l.pull.Base.Branch)
	if err != nil || tip == "" {
		return task.Outcome{}, err
	}
	pushed, err := fetchPushed(ctx, l.job)
	if err != nil {
		return task.Outcome{}, err
	}
	if isResolved, err := repo.Holds(ctx, pushed, tip); err != nil || isResolved {
		return task.Outcome{}, err
	}
	if outcome, err := l.catchUp(ctx); err != nil || outcome.Result != task.Succeeded {
		return outcome, err
	}
	return mergeIn(ctx, l.request, l.job, lane.Branch{Name: l.pull.Base.Branch, Commit: tip})
}

// catchUp brings into the lane what others have pushed to the pull request, so that the worker has the code that they see.
func (l look) catchUp(ctx context.Context) (task.Outcome, error) {
	if l.pull.Head.Commit == l.job.Task.Checked.Commit {
		return task.Outcome{}, nil
	}
	theirs, err := fetchPushed(ctx, l.job)
	if err != nil || theirs == "" {
		return task.Outcome{}, err
	}
	return tasklane.MergeIn(ctx, l.request, l.job, pushedByOthers(theirs))
}

// news gives the worker the failed checks and the comments that it has not had.
func (l look) news(ctx context.Context) (task.Outcome, error) {
	// Just after a push, GitHub may still name an earlier commit, whose checks no longer count.
	var failed []github.FailedCheck
	isOutdated, err := l.showsEarlierCommit(ctx)
	if err != nil {
		return task.Outcome{}, err
	}
	if !isOutdated {
		if failed, err = l.repository.FailedChecks(ctx, l.pull.Head.Commit); err != nil {
			return task.Outcome{}, err
		}
	}
	found := feedback{dealtWith: l.job.Task.Passed}
	found.addChecks(ctx, l.repository, failed)
	if err := found.addComments(ctx, l.repository, l.pull); err != nil {
		return task.Outcome{}, err
	}
	if len(found.items) > 0 {
		if outcome, err := l.catchUp(ctx); err != nil || outcome.Result != task.Succeeded {
			return outcome, err
		}
		return task.Outcome{Result: task.Commented, Text: found.text(l.pull), Passed: found.passed}, nil
	}
	outcome := waitFor("it waits for "+l.pull.URL+" to be merged", "", l.next)
	if len(failed) > 0 {
		first := slices.MinFunc(failed, byName)
		outcome.Text = fmt.Sprintf("the check %s still fails, and its worker changed nothing", oneLine(first.Name, 80))
		outcome.Command = "gh pr checks " + l.pull.URL
	}
	outcome.Passed = found.passed
	return outcome, nil
}

// showsEarlierCommit reports whether GitHub has yet to notice our last push.
func (l look) showsEarlierCommit(ctx context.Context) (bool, error) {
	if l.pull.Head.Commit == l.job.Task.Checked.Commit {
		return false, nil
	}
	pushed, err := fetchPushed(ctx, l.job)
	return pushed != l.pull.Head.Commit, err
}
