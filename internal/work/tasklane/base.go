package tasklane

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/redact"
)

// BaseOptions describe the run that is about to begin.
type BaseOptions struct {
	Root string
	// Options has the gate, the way to land, and the branch if the person has named one.
	Options task.Options
	// Red says that the tasks are to mend the base, so it is not tried.
	Red bool
	// DryRun only finds the branch and refuses what cannot work. It runs no command and changes nothing.
	DryRun bool
	// Output gets what the set-up and the gate print. If it is nil, a failure holds the end of that.
	Output io.Writer
}

// Base is the branch that a run lands on.
type Base struct {
	Onto, Commit string
	// New says that the branch is made for the run.
	New bool
}

// TryBase finds or makes the branch that a run lands on, and runs the set-up and the gate on it in a temporary worktree.
func TryBase(ctx context.Context, r *delivery.Request, opts BaseOptions) (Base, error) {
	repo, err := lane.Open(ctx, r.Home, opts.Root)
	if err != nil {
		return Base{}, err
	}
	base, err := findBase(ctx, repo, opts.Options.Onto)
	if err != nil {
		return Base{}, err
	}
	if err := checkWorkable(ctx, repo, base, opts.Options); err != nil {
		return Base{}, err
	}
	if opts.DryRun {
		return base, nil
	}
	start := base.Commit
	if opts.Options.Land == task.LandPR {
		theirs, err := repo.FetchBranch(ctx, base.Onto)
		if err != nil {
			return Base{}, err
		}
		if theirs != "" {
			base.Commit = theirs
		}
	}
	if !opts.Red {
		if err := tryCommit(ctx, repo, base, opts); err != nil {
			return Base{}, err
		}
	}
	if base.New {
		if _, err := (git.Repo{Dir: repo.Root}).Run(ctx, "branch", "--no-track", base.Onto, start); err != nil {
			return Base{}, fault.Refuse("cannot make the branch %s: %w", base.Onto, err).WithHint("give --onto another name")
		}
	}
	return base, nil
}

// findBase starts a new branch where a remote has one of its name, and otherwise at the integration branch.
func findBase(ctx context.Context, repo *lane.Repo, onto string) (Base, error) {
	if onto == "" {
		base, err := repo.Integration(ctx)
		if err != nil {
			return Base{}, err
		}
		return Base{Onto: base.Name, Commit: base.Commit}, checkAttached(repo, base.Name)
	}
	_, err := git.Repo{Dir: repo.Root}.Run(ctx, "check-ref-format", "refs/heads/"+onto)
	if err != nil || strings.HasPrefix(onto, "-") || onto == "HEAD" {
		return Base{}, fault.Refuse("%q is no name for a branch", onto).WithHint("give --onto a name such as night-run")
	}
	local, remote, err := repo.Tips(ctx, onto)
	switch {
	case err != nil:
		return Base{}, err
	case local != "":
		return Base{Onto: onto, Commit: local}, nil
	case len(remote) == 1:
		return Base{Onto: onto, Commit: remote[0], New: true}, nil
	}
	base, err := repo.Integration(ctx)
	return Base{Onto: onto, Commit: base.Commit, New: true}, err
}

// checkAttached refuses a detached HEAD, since the tasks would not start from what the person is looking at.
func checkAttached(repo *lane.Repo, branch string) error {
	main, err := repo.Find(lane.Main)
	if err != nil || main.Branch != "" || repo.Settings.IntegrationBranch != "" {
		return nil
	}
	return fault.Refuse("%s is on no branch (a detached HEAD), so it is not clear where the work should land", main.Dir).
		WithHint("run `%s`, or name the branch with --onto", plain.Shell("git", "switch", branch))
}

// checkWorkable refuses what would otherwise stop every task, after its worker had been paid for.
func checkWorkable(ctx context.Context, repo *lane.Repo, base Base, options task.Options) error {
	for _, identity := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := (git.Repo{Dir: repo.Root}).Run(ctx, "var", identity); err != nil {
			return fault.Refuse("git does not know who you are, so nothing could be committed").
				WithHint("run `git config --global user.name 'Your Name'` and `git config --global user.email you@example.com`")
		}
	}
	if parent := filepath.Dir(repo.Root); !proc.CanWrite(parent) {
		return fault.Refuse("lanes are made beside the repository, and %s cannot be written", parent).
			WithHint("move the repository into a folder of your own")
	}
	if options.Land == task.LandPR && repo.Remote(ctx, base.Onto) == "" {
		return fault.Refuse("the repository has no remote to open pull requests on").
			WithHint("add one with `git remote add origin URL`, or use --land merge")
	}
	for setting, command := range map[string]string{"lane_setup": repo.Settings.LaneSetup, "lane_teardown": repo.Settings.LaneTeardown} {
		if command == "" {
			continue
		}
		if err := repo.Settings.MayRun(repo.Home, setting); err != nil {
			return err
		}
	}
	return nil
}

func tryCommit(ctx context.Context, repo *lane.Repo, base Base, opts BaseOptions) error {
	gates := lane.Gates{Gate: opts.Options.Gate, Tries: gateTries, Output: opts.Output}
	if gates.IsEmpty() && repo.Settings.LaneSetup == "" {
		return nil
	}
	err := repo.Try(ctx, "base", base.Commit, gates)
	failed, ok := errors.AsType[*lane.FailedError](err)
	if !ok {
		return err
	}
	hint := "mend that and commit it, or add --red-base if the tasks are to mend it"
	if failed.What == lane.KindSetup {
		hint = "mend that or the setting lane_setup"
	}
	cause := strings.Join(append([]string{describeFailure(failed, opts.Output)}, repo.TakeNotices()...), "\n")
	return fault.Refuse("on a fresh checkout of %s (%s), %s", base.Onto, lane.ShortCommit(base.Commit), cause).
		WithHint("%s; a checkout gets ignored files only through .worktreeinclude and lane_setup", hint)
}

// describeFailure adds the end of the command's output, unless all of it has been shown.
func describeFailure(failed *lane.FailedError, shown io.Writer) string {
	isHook := failed.Command == ""
	if shown != nil && !isHook {
		return failed.Summary()
	}
	return redact.Text(failed.Error())
}
