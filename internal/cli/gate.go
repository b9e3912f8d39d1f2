package cli

import (
	"github.com/spf13/cobra"

	"handoff/internal/op"
	"handoff/internal/platform/fault"
)

func gateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate",
		Short: "Run your task's gate and check, without handing back",
		Long: `Run the gate and the task's own check on the lane as it is, outside any sandbox and with the environment of the
person's latest "handoff do". Only the commands that they confirmed are run. It exits 1 if one fails.

It also names the new files that a hand-back would commit. For a task from dispatch, an agent needs the setting allow_gate.`,
		Example: "  handoff gate",
		Args:    cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result, err := op.Run(cmd.Context(), a.here(), op.RunGate, op.None{})
		if err != nil {
			return err
		}
		if *asJSON {
			err = a.printJSON(result)
		} else {
			a.print("%s", result)
		}
		if err == nil && !result.Passed {
			return fault.Silent(fault.Refused)
		}
		return err
	}
	return cmd
}
