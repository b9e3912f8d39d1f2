package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/core/lane"
	"handoff/internal/op"
	"handoff/internal/platform/plain"
	"handoff/internal/work/orchestrate"
)

func laneSweepCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "sweep", Short: "Say which lanes have gone stale; it changes nothing",
		Example: "  handoff lane sweep --days 7", Args: cobra.NoArgs,
	}
	days := cmd.Flags().Uint16("days", 14, "a lane is stale after this `number` of days without a change")
	noIssues := cmd.Flags().Bool("no-issue-check", false, "do not ask GitHub about the lane's issues")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cutoff := time.Now().Add(-time.Duration(*days) * 24 * time.Hour)
		opts := orchestrate.SweepOptions{Cutoff: cutoff, AskGitHub: !*noIssues, Local: a.laneLocal()}
		swept, err := op.Run(cmd.Context(), a.here(), op.SweepLanes, opts)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(swept)
		}
		for _, row := range swept {
			if row.Last.IsZero() {
				a.print("%s: %s (no sign of work)", row.Lane, row.Verdict)
			} else {
				a.print("%s: %s (last change %s ago)", row.Lane, row.Verdict, plain.Age(time.Since(row.Last)))
			}
		}
		if len(swept) == 0 {
			a.remark("There is no lane but main.")
		}
		return nil
	}
	return cmd
}

func laneCloseCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "close LANE",
		Short: "Remove a lane's worktree, unless anything would be lost",
		Long: `Remove a lane's worktree, and its branch if handoff made it and its work has landed. It refuses while the lane has
unmerged commits, uncommitted files, ignored files other than build output, or a running process.
It deletes only what is in git or provably a cache; the rest goes to the trash. Uncommitted decisions move to the main worktree.

Work that was squashed, rebased or cherry-picked counts as merged. Edits that are hidden from "git status" count as
uncommitted. Even --force refuses while the lane holds another repository; a submodule, or a clone among build output,
counts only if it has uncommitted files or commits that no remote has. No process is ended.

A cache is known by its mark and never by its name: a folder with a valid CACHEDIR.TAG, what Python puts beside a
pyvenv.cfg, the .pyc files in __pycache__, and a node_modules with the record of npm, pnpm or Yarn.

--force saves the work as a commit under refs/handoff/saved/. Ignored files and hidden edits go to the trash instead, and an
unfinished autostash to "git stash list". Commits that landed in another form, or were left on a detached HEAD, also stay
under refs/handoff/saved/. Drop one with "git update-ref -d".

If lane_teardown fails, the lane is kept unless you add --force. An interrupted close leaves the lane whole, or is finished
by the next command on lanes.`,
		Example: "  handoff lane close coupons",
		Args:    cobra.ExactArgs(1),
	}
	var opts orchestrate.CloseOptions
	cmd.Flags().BoolVarP(&opts.Force, "force", "f", false, "save the work, print how to bring it back, and close anyway")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "say whether it would close, and do nothing")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts.Lane, opts.Local = args[0], a.laneLocal()
		closed, err := op.Run(cmd.Context(), a.here(), op.CloseLane, opts)
		if err != nil {
			return err
		}
		switch {
		case *asJSON:
			return a.printJSON(closed)
		case opts.DryRun:
			a.printClosePreview(closed)
		default:
			a.printClosed(closed)
		}
		return nil
	}
	return cmd
}

func (a *app) printClosePreview(c lane.CloseResult) {
	a.say("%s", strings.Join(append([]string{"Would close the lane " + c.Lane + "."}, c.Loss.Lines()...), "\n  "))
	if len(c.Deleted) > 0 {
		a.say("Would delete as generated: %s", lane.Abbreviate(c.Deleted))
	}
	if len(c.SetAside) > 0 {
		a.say("Would set aside in the trash: %s", lane.Abbreviate(c.SetAside))
	}
}

func (a *app) printClosed(c lane.CloseResult) {
	a.print("Closed the lane %s.", c.Lane)
	if len(c.Deleted) > 0 {
		a.say("Deleted as generated: %s", lane.Abbreviate(c.Deleted))
	}
	if len(c.Decisions) > 0 {
		a.print("%s moved to the main worktree, uncommitted.", plain.Count(len(c.Decisions), "decision"))
	}
	if c.Marked != "" {
		a.say("It is marked closed in %s.", c.Marked)
	}
	if c.Trash != "" {
		a.say("%s", c.Notice())
	}
	if c.Saved != "" && !c.Loss.HasWork() {
		a.say("Its commits have landed in another form. The originals are kept as %s.", c.Saved)
	} else if c.Saved != "" {
		a.say("Its work is saved as %s. To bring it back:\n  %s", c.Saved, c.Restore)
	}
	a.warnAll(c.Warnings)
	if len(c.Loss.Processes) > 0 {
		a.warnAll([]string{"still running in its folder: " + lane.Abbreviate(c.Loss.Processes)})
	}
}
