package cli

import (
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/work/workspace"
)

func runCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [NAME=]CLIENT [-- ARGS...]",
		Short: "Run one agent in this terminal",
		Example: `  handoff run impl=claude
  handoff run audit=codex -- --model gpt-5`,
		Args: cobra.MinimumNArgs(1),
	}
	var acceptMail bool
	acceptMailFlag(cmd, &acceptMail)
	dir := cmd.Flags().StringP("dir", "d", ".", "the `directory` that the agent works in")
	force := cmd.Flags().Bool("force", false, "take the name from a live agent")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 && cmd.ArgsLenAtDash() != 1 {
			return fault.Refuse("run starts one agent").WithHint("put its arguments after --, or start several with `handoff start`")
		}
		members, err := workspace.ParseMembers(os.Environ(), args[:1], files.Real(*dir), acceptMail)
		if err != nil {
			return err
		}
		m := members[0]
		m.Args = append(m.Args, args[1:]...)
		note := func(text string) { a.remark("%s: %s.", m.Name, text) }
		_, err = op.Run(cmd.Context(), a.at(m.Dir), op.RunAgent, workspace.RunOptions{Member: m, Force: *force, Note: note})
		return err
	}
	return cmd
}

// beginPaneCommand is the first program in each pane that we open.
func beginPaneCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:                workspace.PaneCommand + " PIPE [PROGRAM...]",
		Hidden:             true,
		DisableFlagParsing: true,
		Args:               cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return workspace.BeginPane(os.Environ(), args[0], args[1:], a.err)
		},
	}
}

// launchCommand is the second program in an agent's pane, and executes its client.
func launchCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    "launch FILE",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := op.Run(cmd.Context(), a.here(), op.LaunchAgent, args[0])
			return err
		},
	}
}
