package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"handoff/internal/core/lane"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/work/orchestrate"
)

func syncCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync [LANE...]",
		Short: "Bring the lanes up to the integration branch",
		Long: `Fast-forward the integration branch from its remote, then merge it into every clean lane whose agent is not busy.
A lane on main, develop or a release branch, or made from one or from a tag, is left out unless you name it.
A lane that conflicts stays as it was. It exits 1 after a conflict or a failure, and pushes nothing.

Those branches are origin's default, main, master, develop, trunk, stable, staging, production, release/* and release-1.2.
Also left out are a lane in the middle of a merge or rebase, one where an ignored file would be overwritten, and a task's
lane that you do not name. The lanes' agents get a notice with their next turn.`,
		Example: "  handoff sync",
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "say which lanes are behind, and change nothing")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts := orchestrate.SyncOptions{Lanes: args, DryRun: *dryRun, Local: a.laneLocal()}
		synced, err := op.Run(cmd.Context(), a.here(), op.Sync, opts)
		if err != nil {
			return err
		}
		if *asJSON {
			if err := a.printJSON(synced); err != nil {
				return err
			}
		}
		a.warnAll(synced.Warnings)
		if !*asJSON {
			a.printSynced(synced)
		}
		return syncExit(synced)
	}
	return cmd
}

func (a *app) printSynced(synced lane.SyncResult) {
	describe := func(step lane.Step) string {
		if step.Reason == "" {
			return step.State
		}
		return step.State + " (" + plain.Line(step.Reason, 1000) + ")"
	}
	a.say("%s is at %s; fetch: %s", synced.Remote.Lane, lane.ShortCommit(synced.Branch.Commit), describe(synced.Remote))
	for _, step := range synced.Lanes {
		a.say("%s: %s", step.Lane, describe(step))
	}
}

// syncExit makes the command exit 1 after a conflict or a failure. A failure's cause has already been printed.
func syncExit(synced lane.SyncResult) error {
	if synced.HasState(lane.Conflict) {
		return fault.Refuse("a lane that conflicts was left as it was").
			WithHint("have its agent run `%s` and resolve that", plain.Shell("git", "merge", synced.Branch.Name))
	}
	if synced.HasState(lane.Failed) {
		return fault.Silent(fault.Refused)
	}
	return nil
}

func mergeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge [LANE]",
		Short: "Land a lane on the integration branch, if it passes the gate",
		Long: `Build the --no-ff commit in a temporary worktree, run your git hooks and the gate on it, and only then move the
integration branch. Merges take turns. Nothing is pushed. With no name, it is the lane that you are in.

The lane must be clean, but for its decisions, which are committed first. After a conflict, a failed hook or gate, or an
uncommitted edit that is in the way, the branch is as it was and the files are named.

The temporary worktree is REPO.handoff-merge-XXXXXX, beside the main one. What lane_setup and the gate wrote there is
deleted with it; after a failure or an interruption, or while a process works there, it goes to the trash.

The hooks are the main worktree's, so a lane cannot change what checks it. After lane_setup come pre-merge-commit,
pre-commit, prepare-commit-msg and commit-msg. After the gate, pre-commit and commit-msg run for each commit that
"lane commit" made from a sandbox. --no-verify does not work from a sandbox.

A submodule then follows its recorded commit, unless you had moved it. Push a commit made in a lane's submodule before you
close the lane. If a merge or a sync is interrupted, the next one takes back the half that was written, and your edits
since then stay or go to the trash.`,
		Example: "  handoff merge pane2",
		Args:    cobra.MaximumNArgs(1),
	}
	var opts orchestrate.MergeOptions
	cmd.Flags().StringVarP(&opts.Message, "message", "m", "", "the merge commit's `text`")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "build the merge and run the gate, but land nothing")
	cmd.Flags().BoolVar(&opts.NoVerify, "no-verify", false, "do not let git's commit hooks refuse the merge")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			opts.Lane = args[0]
		}
		opts.Local = a.laneLocal()
		done, err := op.Run(cmd.Context(), a.here(), op.Merge, opts)
		if err != nil {
			return err
		}
		size := plain.Count(done.Commits, "commit") + ", " + plain.Count(len(done.Files), "file")
		if done.Gate != "" {
			size += "; `" + done.Gate + "` passed"
		}
		switch {
		case *asJSON:
			return a.printJSON(done)
		case done.Commits == 0:
			a.say("%s already has all of %s.", done.Into, done.Lane)
		case done.Commit == "":
			a.say("%s would merge into %s: %s.", done.Lane, done.Into, size)
		default:
			a.say("Merged %s into %s as %s: %s. Nothing was pushed.", done.Lane, done.Into, lane.ShortCommit(done.Commit), size)
		}
		return nil
	}
	return cmd
}

func conflictsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "conflicts [LANE]",
		Short: "Predict which lanes will collide, uncommitted work included",
		Long: `Merge every pair of lanes in memory. A conflict is a file that git could not merge; an overlap is one that both
changed and git can merge. Nothing in the repository changes.`,
		Example: `  handoff conflicts
  handoff conflicts pane2 --check`,
		Args: cobra.MaximumNArgs(1),
	}
	check := cmd.Flags().Bool("check", false, "exit 1 if there is a conflict")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		clashes, err := op.Run(cmd.Context(), a.here(), op.Conflicts, orchestrate.ConflictsOptions{Lanes: args, Local: a.laneLocal()})
		if err != nil {
			return err
		}
		if !*asJSON {
			a.printClashes(clashes)
		} else if err := a.printJSON(clashes); err != nil {
			return err
		}
		if *check && slices.ContainsFunc(clashes, func(c lane.Clash) bool { return len(c.Conflicts) > 0 }) {
			return fault.Silent(fault.Refused)
		}
		return nil
	}
	return cmd
}

func (a *app) printClashes(clashes []lane.Clash) {
	for _, c := range clashes {
		if len(c.Conflicts) > 0 {
			a.say("conflict  %s and %s: %s", c.A, c.B, lane.Abbreviate(c.Conflicts))
		}
	}
	for _, c := range clashes {
		if len(c.Overlap) > 0 {
			a.say("overlap   %s and %s: %s", c.A, c.B, lane.Abbreviate(c.Overlap))
		}
	}
	if len(clashes) == 0 {
		a.print("No conflicts, and no overlap.")
	}
}
