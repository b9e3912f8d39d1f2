package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/work/workspace"
)

func claimCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "claim NAME",
		Short: "Give a name to the session that calls it, or to the next one in this shell",
		Long: `Give a name to the session that calls it, or to the next one in this shell.

Inside a session, that session gets the name, as do those that you start after it in the same shell. In a shell, the
sessions that you start there from now on get it, once "handoff setup" has given them hooks. A subagent with a session of
its own, or a client that another client started, is refused.

A session has one name, so a second claim gives up the first, whose mail is kept. A session that loses its name to --force
goes on without one. To move an agent to another worktree of the repository, have it claim its name there.`,
		Example: "  handoff claim audit",
		Args:    cobra.ExactArgs(1),
	}
	options := workspace.ClaimOptions{ByClaimCommand: true}
	acceptMailFlag(cmd, &options.AcceptMail)
	cmd.Flags().BoolVar(&options.Force, "force", false, "take the name from a live agent")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Name = args[0]
		return a.claim(cmd.Context(), options)
	}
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
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.claim(cmd.Context(), workspace.ClaimOptions{Name: args[0]})
		},
	})
}

func (a *app) claim(ctx context.Context, options workspace.ClaimOptions) error {
	// This comes before the operation, which could not open the store there, and would say only that.
	if !options.NeedsUser() && op.IsInClientSandbox(os.Environ()) {
		return fault.Refuse("a name cannot be taken from inside the sandbox").
			WithHint("run `%s` as a command of its own, or else outside the sandbox", plain.Shell("handoff", "join", options.Name))
	}
	claimed, err := op.Run(ctx, a.here(), op.ClaimName, options)
	if err != nil {
		return err
	}
	a.here().StartCourier()
	if claimed.InClient {
		a.print("%s", claimed.Briefing)
	} else {
		a.print("The next session with handoff's hooks that starts in this shell is %s.", claimed.Agent.Address(""))
	}
	return nil
}

func useCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "use SCOPE",
		Short:   "Choose the team for this pane or session",
		Example: "  handoff use shop",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			a.scope = args[0] // So the name is checked, and no scope is made for the current directory.
			used, err := op.Run(cmd.Context(), a.here(), op.UseScope, args[0])
			if err != nil {
				return err
			}
			a.print("This pane now uses the team %s.", used.Scope)
			if used.Overridden != "" {
				a.remark("%s", used.Overridden)
			}
			return nil
		},
	}
}
