package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
	"handoff/internal/work/workspace"
)

func endCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "end",
		Short: "End the whole team, and close its finished lanes",
		Long: `End every agent of the scope, close their panes, and close each of their lanes that holds no unmerged work.
The other lanes are kept and named, and restore can bring their agents back. Mail is kept.`,
		Example: "  handoff end --yes",
		Args:    cobra.NoArgs,
	}
	yes := cmd.Flags().Bool("yes", false, "do not ask")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return a.atDesk(cmd, func(ctx context.Context, d *delivery.Request, _ []string) error {
		ended, err := workspace.End(ctx, d, func(agents, working []string) error {
			who := strings.Join(agents, ", ")
			if len(working) > 0 {
				who += " (in the middle of a turn: " + strings.Join(working, ", ") + ")"
			}
			if *yes || a.agree("End %s, and close their finished lanes?", who) {
				return nil
			}
			return fault.Refuse("the team was left as it is: %s", who).Coded("E601").WithHint("add --yes to end it")
		})
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.printJSON(ended)
		}
		a.print("Ended %s.", strings.Join(ended.Agents, ", "))
		for _, closed := range ended.Closed {
			a.printClosed(closed, false)
		}
		for _, kept := range ended.Kept {
			a.say("%s", strings.ToUpper(kept.Reason[:1])+kept.Reason[1:])
			if len(kept.Agents) > 0 {
				a.print("  Go on there with `handoff restore %s`, or finish it and run `handoff end` again.", strings.Join(kept.Agents, " "))
			}
		}
		return nil
	})
}
