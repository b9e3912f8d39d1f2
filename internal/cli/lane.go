package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"handoff/internal/core/lane"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/work/orchestrate"
)

func laneCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "lane", Short: "Add, list, check and close lanes: worktrees with a name",
		Example: "  handoff lane add coupons\n  handoff lane list", Args: cobra.ArbitraryArgs, RunE: needsSubcommand,
	}
	cmd.AddCommand(laneAddCommand(a), scoped(a, laneListCommand(a))[0], laneCheckCommand(a), laneCommitCommand(a),
		laneClaimCommand(a), laneSweepCommand(a), laneCloseCommand(a))
	return cmd
}

func laneAddCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Make a worktree and its branch",
		Long: `Make a worktree beside the main one, give it the ignored files that .worktreeinclude lists, and run the setting
lane_setup in it. A lane that exists stays as it is. If --dir is a worktree already, that gets the name.

Initialised submodules are cloned from your own checkout, git-crypt's keys are linked, and hooks in an ignored folder are
copied. If lane_setup fails, the lane stays and the next "lane add" or "start" runs it again.

Copied files must not run the main worktree's code, so links, launchers, activation scripts and Python's editable installs
are aimed at the new worktree. A link to an outside environment that has the main worktree installed is left out, with a
warning. For lane_setup and the gate, the worktree's own folders come first on PATH, PYTHONPATH and the like.

After Ctrl-C or a failure, the half-made lane is taken back. After a kill, the same command finishes it.`,
		Example: `  handoff lane add coupons --issue 42
  handoff lane add hotfix --from v1.4 --branch fix/rounding`,
		Args: cobra.ExactArgs(1),
	}
	var opts orchestrate.AddOptions
	cmd.Flags().StringVar(&opts.Branch, "branch", "", "its `branch`, new or not (default NAME)")
	cmd.Flags().StringVar(&opts.Dir, "dir", "", "its `folder` (default REPO_NAME, beside the repository)")
	cmd.Flags().StringVar(&opts.From, "from", "", "the `commit` where a new branch starts (default: the integration branch)")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "print the steps, and do nothing")
	cmd.Flags().StringVar(&opts.Issue, "issue", "", "mark the issue with this `number` on it")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts.Name, opts.Local = args[0], a.laneLocal()
		opts.Local.Output = a.err // The set-up's output is shown even without a terminal.
		if opts.Dir != "" {
			opts.Dir = files.Real(lane.ExpandPath(os.Environ(), opts.Dir, ""))
		}
		made, err := op.Run(cmd.Context(), a.here(), op.AddLane, opts)
		if err != nil {
			return err
		}
		switch {
		case *asJSON:
			return a.printJSON(made)
		case opts.DryRun && len(made.Steps) > 0:
			a.say("Would do:\n  %s", strings.Join(made.Steps, "\n  "))
		case made.New:
			a.say("Made the lane %s in %s, on the branch %s.", made.Name, made.Dir, made.Branch)
		default:
			a.say("The lane %s is already in %s.", made.Name, made.Dir)
		}
		return nil
	}
	return cmd
}

func laneListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the lanes, with their agents, issues and distance from the integration branch",
		Example: "  handoff lane list", Args: cobra.NoArgs,
	}
	most := cmd.Flags().Int("max", 0, "exit 1 if there are more lanes than this `number`")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		listed, err := op.Run(cmd.Context(), a.here(), op.ListLanes, orchestrate.ListOptions{Local: a.laneLocal()})
		if err != nil {
			return err
		}
		a.warnAll(listed.Problems)
		if *asJSON {
			err = a.printJSON(listed.Rows)
		} else {
			err = a.printLanes(listed.Rows)
		}
		if err != nil {
			return err
		}
		if *most > 0 && len(listed.Rows) > *most {
			return fault.Refuse("there are %d lanes, and the limit is %d", len(listed.Rows), *most).
				WithHint("find those to close with `handoff lane sweep`")
		}
		return nil
	}
	return cmd
}

func (a *app) printLanes(rows []orchestrate.Row) error {
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "LANE\tBRANCH\tAGENTS\tISSUE\tAHEAD\tBEHIND\tDIRTY\tFOLDER")
	for _, r := range rows {
		if r.Issue != "" {
			r.Issue = "#" + r.Issue
		}
		if r.Missing {
			r.Dir += " (no worktree)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%d\t%d\t%s\n", r.Name, cmp.Or(plain.Text(r.Branch), "-"),
			cmp.Or(strings.Join(r.Agents, ","), "-"), cmp.Or(r.Issue, "-"), r.Ahead, r.Behind, r.Dirty, plain.Line(r.Dir, 1000))
	}
	return table.Flush()
}

func laneClaimCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "claim LANE ISSUE",
		Short: "Label an issue on GitHub as a lane's, and assign it to you",
		Long: `Label an issue on GitHub as a lane's, and assign it to you.

The label is lane:LANE. A pull request, or an issue that another lane has, is refused. A number means the issue in origin,
unless "gh repo set-default" or GH_REPO names another repository.`,
		Example: "  handoff lane claim coupons 42",
		Args:    cobra.ExactArgs(2),
	}
	var opts orchestrate.ClaimOptions
	cmd.Flags().BoolVar(&opts.NoAssignee, "no-assignee", false, "only label it")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "say what would be done, and do nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts.Lane, opts.Issue, opts.Local = args[0], args[1], a.laneLocal()
		claimed, err := op.Run(cmd.Context(), a.here(), op.ClaimIssue, opts)
		if err != nil {
			return err
		}
		if opts.DryRun {
			a.print("Would give issue #%s the label %s.", claimed.Issue, claimed.Label)
		} else {
			a.say("Issue #%s of %s has the label %s.", claimed.Issue, cmp.Or(claimed.Repository, "this repository"), claimed.Label)
		}
		return nil
	}
	return cmd
}

func laneCommitCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "commit -m MESSAGE [PATH...]",
		Short: "Commit this lane's work, even from a sandbox that forbids .git",
		Long: `Commit all that has changed in this lane, or what lies under the paths, without handoff's own files.
From a sandbox, git runs no hooks until the merge, and the main worktree and the integration branch are refused.`,
		Example: "  handoff lane commit -m 'Add the coupon field'",
	}
	var opts orchestrate.CommitOptions
	cmd.Flags().StringVarP(&opts.Message, "message", "m", "", "the commit's `text`")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for _, path := range args {
			opts.Paths = append(opts.Paths, files.Real(path))
		}
		opts.Local = a.laneLocal()
		done, err := op.Run(cmd.Context(), a.here(), op.CommitLane, opts)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(done)
		}
		a.say("Committed %s in the lane %s: %s", lane.ShortCommit(done.Commit), done.Lane, lane.Abbreviate(done.Files))
		return nil
	}
	return cmd
}
