package cli

import (
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"handoff/internal/cli/dashboard"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
)

func topCommands(a *app) []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "top",
		Short: "Watch every team live: who is on what, who is stuck, and the mail",
		Long:  "Watch every team live. Those who need you come first; ? lists the keys.\nWithout a terminal, the picture is printed once.",
		Example: `  handoff top
  handoff top --scope shop --json`,
		Args: cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON, once")
	cmd.Flags().StringVar(&a.scope, "scope", "", "show only the team of this `name`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if a.here().Spool() != "" {
			return fault.Refuse("top is for a person, and cannot run in a sandbox").WithHint("run `handoff status`")
		}
		caller, err := op.Run(cmd.Context(), a.here(), op.WhoAmI, op.None{})
		if err != nil {
			return err
		}
		entry := a.here()
		if a.scope == "" {
			entry = entry.InScope("") // Without --scope, top shows every team and not only the caller's.
		}
		if !*asJSON && isTerminal(a.in) && isTerminal(a.out) {
			return dashboard.Run(cmd.Context(), entry, caller.Name)
		}
		board, err := op.Run(cmd.Context(), entry, op.Overview, op.None{})
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(board)
		}
		width, _ := strconv.Atoi(os.Getenv("COLUMNS"))
		a.print("%s", dashboard.Text(board, width))
		return nil
	}
	return []*cobra.Command{cmd}
}
