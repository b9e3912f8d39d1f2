package cli

import (
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/delivery"
	"handoff/internal/files"
	"handoff/internal/workspace"
)

func claimCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "claim NAME",
		Short:   "Give a name to the session that calls it, or to the next one in this shell",
		Example: "  handoff claim audit",
		Args:    cobra.ExactArgs(1),
	}
	var accept bool
	acceptMailFlag(cmd, &accept)
	force := cmd.Flags().Bool("force", false, "take the name from a live agent")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d, err := a.desk(".")
		if err != nil {
			return err
		}
		agent, err := workspace.Claim(cmd.Context(), d, args[0], files.Real("."), *force, accept)
		if err != nil {
			return err
		}
		a.ensureCourier(d.Home)
		if d.Client == nil {
			a.print("The next session with handoff's hooks that starts in this shell is %s.", agent.Address(""))
			return nil
		}
		briefing, err := delivery.Briefing(d.DB, agent)
		a.print("%s", briefing)
		return err
	}
	return cmd
}

func useCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "use SCOPE",
		Short:   "Choose the scope for this pane or session",
		Example: "  handoff use shop",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			a.scope = args[0]
			d, err := a.desk(".")
			if err != nil {
				return err
			}
			scope, err := d.Use(args[0], ".")
			if err != nil {
				return err
			}
			a.print("This pane now uses the scope %s.", scope.Name)
			if d.Agent != nil && d.Agent.Scope != scope.Name {
				a.remark("You are the agent %s, whose scope comes first; `handoff claim NAME --scope %s` moves you.", d.Agent.Address(""), scope.Name)
			} else if set := os.Getenv("HANDOFF_SCOPE"); set != "" && set != scope.Name {
				a.remark("HANDOFF_SCOPE is %s here, and comes first.", set)
			}
			return nil
		},
	}
}
