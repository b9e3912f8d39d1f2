package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"handoff/internal/delivery"
	"handoff/internal/fault"
	"handoff/internal/lane"
	"handoff/internal/orchestrate"
	"handoff/internal/plain"
	"handoff/internal/spool"
)

func laneCommands(a *app) []*cobra.Command {
	return slices.Concat([]*cobra.Command{laneCommand(a)},
		scoped(a, dispatchCommand(a), issueCommand(a), syncCommand(a), mergeCommand(a)), []*cobra.Command{conflictsCommand(a)})
}

// laneWork is work on lanes that the courier does for a sandbox, within that one's narrower rules.
type laneWork[In, Out any] struct {
	name string
	do   func(*orchestrate.Work, context.Context, In) (Out, error)
}

var (
	listLanes    = laneWork[struct{}, orchestrate.Listed]{"lane list", (*orchestrate.Work).List}
	commitLane   = laneWork[orchestrate.Committing, orchestrate.Committed]{"lane commit", (*orchestrate.Work).Commit}
	markIssue    = laneWork[orchestrate.Marking, orchestrate.Mark]{"issue", (*orchestrate.Work).Issue}
	dispatchTask = laneWork[orchestrate.Task, orchestrate.Dispatched]{"dispatch", (*orchestrate.Work).Dispatch}
	syncLanes    = laneWork[orchestrate.Syncing, lane.Synced]{"sync", (*orchestrate.Work).Sync}
	mergeLane    = laneWork[orchestrate.Merging, orchestrate.Merged]{"merge", (*orchestrate.Work).Merge}
)

func laneOps() []spool.Handler {
	return []spool.Handler{listLanes.op(), commitLane.op(), markIssue.op(), dispatchTask.op(), syncLanes.op(), mergeLane.op()}
}

func (l laneWork[In, Out]) op() spool.Op[In, Out] {
	return spool.Op[In, Out]{Name: l.name, Run: func(d *delivery.Desk, ctx context.Context, in In) (out Out, err error) {
		w, err := orchestrate.OpenUnasked(ctx, d)
		if err != nil {
			return out, err
		}
		return l.do(w, ctx, in)
	}}
}

func (l laneWork[In, Out]) run(ctx context.Context, a *app, in In) (out Out, err error) {
	if sandbox() != "" {
		return call(ctx, a, l.op(), in)
	}
	d, err := a.desk(".")
	if err != nil {
		return out, err
	}
	dir := "."
	if a.scope != "" {
		dir = ""
	}
	w, err := orchestrate.Open(ctx, d, dir)
	if err != nil {
		return out, err
	}
	if isTerminal(a.err) {
		w.Output = a.err
	}
	return l.do(w, ctx, in)
}

// lanes opens the lanes here for a command that needs no agents.
func (a *app) lanes(ctx context.Context) (*lane.Set, error) {
	h, err := teamHome()
	if err != nil {
		return nil, err
	}
	s, err := lane.Open(ctx, h, ".")
	if err == nil {
		a.warnAll(s.Register.Problems)
	}
	return s, err
}

func (a *app) warnAll(warnings []string) {
	for _, warning := range warnings {
		a.remark("warning: %s", plain.Text(warning))
	}
}

// say is print for a line that holds names from a repository, which may have anything in them.
func (a *app) say(format string, args ...any) {
	a.print("%s", plain.Text(fmt.Sprintf(format, args...)))
}

func dispatchCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dispatch NAME [TEXT...]",
		Short: "Give an agent a task that stands alone",
		Long: `Send a task with all that its agent needs: the issue's title and body, its lane, the integration
branch and its commit, and how to report back. The issue is marked on that lane.`,
		Example: `  handoff dispatch pane2 --issue 42 'Add the coupon field; leave checkout.go alone'
  handoff dispatch pane3 --fresh --file task.md`,
		Args: cobra.MinimumNArgs(1),
	}
	var t orchestrate.Task
	cmd.Flags().StringVar(&t.Issue, "issue", "", "the issue's `number` or URL; the text may then be left out")
	cmd.Flags().BoolVar(&t.Fresh, "fresh", false, "give the agent a new session first")
	file := cmd.Flags().String("file", "", "read the text from this `path`")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if t.To = args[0]; len(args) > 1 || *file != "" || t.Issue == "" || !isTerminal(a.in) {
			if t.Text, err = a.text(args[1:], *file); err != nil {
				return err
			}
		}
		sent, err := dispatchTask.run(cmd.Context(), a, t)
		if err != nil {
			return err
		}
		if a.opened != nil {
			a.ensureCourier(a.opened.Home)
		}
		a.warnAll(sent.Warnings)
		return a.printReceipt(sent.Message, *asJSON)
	}
	return cmd
}

func issueCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "issue [N]",
		Short: "Show, set or clear the issue that a lane works on",
		Example: `  handoff issue 42
  handoff issue --clear --lane pane2`,
		Args: cobra.MaximumNArgs(1),
	}
	var m orchestrate.Marking
	cmd.Flags().StringVar(&m.Lane, "lane", "", "the lane's `name` (default: this one)")
	cmd.Flags().BoolVar(&m.Clear, "clear", false, "remove the mark")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && m.Clear {
			return fault.Refuse("there is both an issue and --clear").Try("give one of them")
		} else if len(args) > 0 {
			m.Issue = args[0]
		}
		mark, err := markIssue.run(cmd.Context(), a, m)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.printJSON(mark)
		case mark.Issue == "":
			a.remark("No issue is marked on the lane %s.", mark.Lane)
		default:
			a.print("%s", mark.Issue)
		}
		return nil
	}
	return cmd
}

func syncCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync [LANE...]",
		Short: "Bring the lanes up to the integration branch",
		Long: `Fast-forward the integration branch from its remote, then merge it into every clean lane whose agent is not busy.
A lane that conflicts stays as it was. It exits 1 after a conflict or a failure, and pushes nothing.`,
		Example: "  handoff sync",
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "say which lanes are behind, and change nothing")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		synced, err := syncLanes.run(cmd.Context(), a, orchestrate.Syncing{Lanes: args, DryRun: *dryRun})
		if err == nil && *asJSON {
			err = a.printJSON(synced)
		}
		if err != nil {
			return err
		}
		for i, step := range append([]lane.Step{synced.Remote}, synced.Lanes...) {
			line := step.Lane + ": " + step.State
			if i == 0 {
				line = step.Lane + " is at " + lane.Short(synced.Branch.Commit) + "; fetch: " + step.State
			}
			if step.Reason != "" {
				line += " (" + plain.Line(step.Reason, 1000) + ")"
			}
			if !*asJSON {
				a.say("%s", line)
			}
			if step.State == lane.Conflict {
				err = fault.Refuse("a lane that conflicts was left as it was").Try("have its agent run `%s` and resolve that", plain.Shell("git", "merge", synced.Branch.Name))
			} else if step.State == lane.Failed && err == nil {
				err = fault.Silent(fault.Refused)
			}
		}
		return err
	}
	return cmd
}

func mergeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge [LANE]",
		Short: "Land a lane on the integration branch, if it passes the gate",
		Long: `Build the --no-ff commit in a temporary worktree, run the configured gate on it, and only then move the
integration branch. Merges take turns. Nothing is pushed. With no name, it is the lane that you are in.`,
		Example: "  handoff merge pane2",
		Args:    cobra.MaximumNArgs(1),
	}
	var m orchestrate.Merging
	cmd.Flags().StringVarP(&m.Message, "message", "m", "", "the merge commit's `text`")
	cmd.Flags().BoolVar(&m.DryRun, "dry-run", false, "build the merge and run the gate, but land nothing")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			m.Lane = args[0]
		}
		done, err := mergeLane.run(cmd.Context(), a, m)
		if err != nil {
			return err
		}
		size := lane.Count(done.Commits, "commit") + ", " + lane.Count(len(done.Files), "file")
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
			a.say("Merged %s into %s as %s: %s. Nothing was pushed.", done.Lane, done.Into, lane.Short(done.Commit), size)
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
		s, err := a.lanes(cmd.Context())
		if err != nil {
			return err
		}
		var only lane.Lane
		if len(args) > 0 {
			if only, err = s.Find(args[0]); err != nil {
				return err
			}
		}
		clashes, err := s.Conflicts(cmd.Context())
		if err != nil {
			return err
		}
		clashes = slices.DeleteFunc(clashes, func(c lane.Clash) bool { return only.Name != "" && c.A != only.Name && c.B != only.Name })
		if *asJSON {
			err = a.printJSON(clashes)
		} else {
			a.printClashes(clashes)
		}
		if err == nil && *check && slices.ContainsFunc(clashes, func(c lane.Clash) bool { return len(c.Conflicts) > 0 }) {
			return fault.Silent(fault.Refused)
		}
		return err
	}
	return cmd
}

func (a *app) printClashes(clashes []lane.Clash) {
	for _, c := range clashes {
		if len(c.Conflicts) > 0 {
			a.say("conflict  %s and %s: %s", c.A, c.B, lane.Some(c.Conflicts))
		}
	}
	for _, c := range clashes {
		if len(c.Overlap) > 0 {
			a.say("overlap   %s and %s: %s", c.A, c.B, lane.Some(c.Overlap))
		}
	}
	if len(clashes) == 0 {
		a.print("No conflicts, and no overlap.")
	}
}
