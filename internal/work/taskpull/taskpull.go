// Package taskpull is the part of tasks that deals with GitHub. It makes tasks of issues, and lands a task as a pull request.
//
// Publish and Follow keep nothing of their own. Each asks the remote and GitHub how things stand, so either may be
// killed anywhere and taken again.
package taskpull

import (
	"context"
	"errors"
	"time"

	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/platform/github"
	"handoff/internal/platform/plain"
)

const (
	afterOutage    = time.Minute
	afterRateLimit = 10 * time.Minute
)

// branchOf names a task's branch on origin. Keys are used again, and by other people, so the id is part of it.
func branchOf(t *task.Task) string { return "handoff/" + t.Key + "-" + t.ID }

// gitOf runs git in the main worktree, since a lane's hooks may be an agent's files.
func gitOf(job task.Job) git.Repo { return git.Repo{Dir: job.Run.Root} }

// fetchPushed returns the commit of the task's branch on origin, or "".
func fetchPushed(ctx context.Context, job task.Job) (string, error) {
	return gitOf(job).FetchBranch(ctx, "origin", branchOf(&job.Task))
}

// Ready refuses a project whose tasks could not become pull requests.
func Ready(ctx context.Context, root string) error {
	if github.OriginOwner(ctx, root) == "" {
		return fault.Refuse("--land pr pushes to the remote origin, and %s has none", root).
			WithHint("add it with `git remote add origin URL`, or use --land merge")
	}
	_, err := github.DefaultRepository(ctx, root)
	return explainLogin(err)
}

// explainLogin replaces gh's own long advice.
func explainLogin(err error) error {
	if github.TroubleOf(err) == github.LoggedOut {
		return fault.Refuse("gh is not logged in").WithHint("run `gh auth login`")
	}
	return err
}

// afterFailure turns a failure of the remote or of GitHub into an outcome. One that may pass only postpones the step.
func afterFailure(t *task.Task, err error) (task.Outcome, error) {
	text := oneLine(err.Error(), 400)
	if errors.Is(err, git.ErrDeclined) {
		return task.Outcome{Result: task.Blocked, Text: text}, nil
	}
	if unreachable, ok := errors.AsType[git.RemoteError](err); ok {
		if unreachable.NeedsLogin() {
			return waitFor(text, "git push --dry-run origin "+plain.Shell(t.Lane.Branch), afterOutage), nil
		}
		return waitOut(t, text, afterOutage), nil
	}
	switch github.TroubleOf(err) {
	case github.NoTrouble:
		return task.Outcome{}, err
	case github.Unreachable:
		return waitOut(t, "GitHub cannot be reached: "+text, afterOutage), nil
	case github.RateLimited:
		return waitOut(t, "it waits for GitHub's rate limit to reset", afterRateLimit), nil
	case github.LoggedOut:
		return waitFor("gh is not logged in", "gh auth login", afterOutage), nil
	}
	return task.Outcome{Result: task.Blocked, Text: text}, nil
}

// waitFor postpones a step. With a command, the person is told that the task needs them.
func waitFor(text, command string, retryIn time.Duration) task.Outcome {
	return task.Outcome{Result: task.Postponed, Text: text, Command: command, RetryIn: retryIn}
}

// waitOut postpones a step for a passing failure. It keeps what the person was last asked for, so that they are not asked again.
func waitOut(t *task.Task, text string, retryIn time.Duration) task.Outcome {
	if t.Why.Command != "" {
		return waitFor(t.Why.Text, t.Why.Command, retryIn)
	}
	return waitFor(text, "", retryIn)
}

func closedUnmerged(t *task.Task, pull github.Pull) task.Outcome {
	text := "its pull request " + pull.URL + " was closed unmerged; a retry reopens it, and `handoff task cancel " + t.Key + "` gives up"
	return task.Outcome{Result: task.Blocked, Text: text, Command: "handoff task retry " + t.Key}
}
