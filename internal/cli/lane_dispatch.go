package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"handoff/internal/op"
	"handoff/internal/platform/proc"
	"handoff/internal/work/orchestrate"
	"handoff/internal/work/tasks"
)

func dispatchCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dispatch NAME [TEXT...]",
		Short: "Give an agent a task that stands alone",
		Long: `Send a task with all that its agent needs: the issue's title and body, its lane, the integration
branch and its commit, and how to report back. The issue is marked on that lane.
With --land, its hand-back is gated, reviewed and landed like that of any task of "handoff do".

It shows in "handoff task list" until an answer or an approval closes it. The agent and its lane stay, also after --land.
An issue of another repository is sent by its URL, and is not marked on the lane.`,
		Example: `  handoff dispatch pane2 --issue 42 'Add the coupon field; leave checkout.go alone'
  handoff dispatch pane3 --fresh --file task.md
  handoff dispatch pane2 --land 'Add the coupon form'`,
		Args: cobra.MinimumNArgs(1),
	}
	var t orchestrate.Task
	cmd.Flags().StringVar(&t.Issue, "issue", "", "the issue's `number` or URL; the text may then be left out, and - reads it from standard input")
	cmd.Flags().BoolVar(&t.Fresh, "fresh", false, "give the agent a new session first")
	lands := cmd.Flags().Bool("land", false, "have its work gated, reviewed and landed")
	yes := cmd.Flags().BoolP("yes", "y", false, "with --land, begin a run without asking")
	file := cmd.Flags().String("file", "", "read the text from this `path`")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		t.To, t.Local = args[0], a.laneLocal()
		var err error
		if t.Issue == "" {
			t.Text, err = a.text(args[1:], *file)
		} else {
			t.Text, err = a.optionalText(args[1:], *file, proc.OwnInput)
		}
		if err != nil {
			return err
		}
		if *lands {
			return a.dispatchToLand(cmd.Context(), t, *yes, *asJSON)
		}
		sent, err := op.Run(cmd.Context(), a.here(), op.Dispatch, t)
		if err != nil {
			return err
		}
		if a.here().Spool() == "" {
			a.here().StartCourier()
		}
		a.warnAll(sent.Warnings)
		return a.printReceipt(sent.Message, *asJSON)
	}
	return cmd
}

// dispatchToLand adds the task. If no run is going and the caller is the person, it goes on as a bare `do` would.
func (a *app) dispatchToLand(ctx context.Context, t orchestrate.Task, yes, asJSON bool) error {
	added, err := op.Run(ctx, a.here(), op.DispatchToLand, t)
	if err != nil {
		return err
	}
	canConfirm := yes || isTerminal(a.in)
	if added.CanStart && canConfirm {
		a.remarkAll(slices.DeleteFunc(added.Remarks, func(remark string) bool { return remark == tasks.NoRun }))
		return a.do(ctx, &doFlags{yes: yes, asJSON: asJSON})
	}
	defer a.remarkAll(added.Remarks)
	return a.printAdded(added.Tasks, asJSON)
}

func issueCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "issue [N]",
		Short: "Show, set or clear the issue that a lane works on",
		Example: `  handoff issue 42
  handoff issue --clear --lane pane2`,
		Args: cobra.MaximumNArgs(1),
	}
	var opts orchestrate.IssueOptions
	cmd.Flags().StringVar(&opts.Lane, "lane", "", "the lane's `name` (default: this one)")
	cmd.Flags().BoolVar(&opts.Clear, "clear", false, "remove the mark")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			opts.Issue = args[0]
		}
		opts.Local = a.laneLocal()
		mark, err := op.Run(cmd.Context(), a.here(), op.MarkIssue, opts)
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
