package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/work/workspace"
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
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.claim(cmd.Context(), args[0], *force, accept) }
	return cmd
}

func joinCommands(a *app) []*cobra.Command {
	return scoped(a, &cobra.Command{
		Use:   "join NAME",
		Short: "Claim a free name; unlike claim, a client can safely run it without asking",
		Long: "The same as `claim`, but with no flag that takes a live agent's name or lets held mail in.\n" +
			"A client whose rules go by a command's first words can therefore approve it whole.",
		Example: "  handoff join audit",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.claim(cmd.Context(), args[0], false, false) },
	})
}

func (a *app) claim(ctx context.Context, name string, force, accept bool) error {
	needsUser := force || accept
	if !needsUser && inLiftersSandbox() {
		return fault.Refuse("a name cannot be taken from inside the sandbox").WithHint("run `%s` as a command of its own, or else outside the sandbox", plain.Shell("handoff", "join", name))
	}
	d, err := a.desk(".")
	if err != nil {
		return err
	}
	if lifter, lifts := d.Client.(client.SandboxReader); lifts && needsUser && lifter.ApprovesAnyClaim(os.Environ()) {
		return fault.Refuse("the rules of an earlier `handoff setup` ran this without asking the user").WithHint("ask the user to run `handoff setup` again")
	}
	agent, err := workspace.Claim(ctx, d, name, files.Real("."), force, accept)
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
