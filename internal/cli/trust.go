package cli

import (
	"github.com/spf13/cobra"

	"handoff/internal/op"
	"handoff/internal/platform/plain"
	"handoff/internal/work/workspace"
)

func trustCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "trust",
		Short: "Review this repository's settings, and let their commands run",
		Long: "Show the main worktree's .handoff/config.json and ask whether the commands in it may run. Until then it can only\n" +
			"tighten your own settings. Any change to it asks again.",
		Example: "  handoff trust",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var ask workspace.TrustPrompt
			if isTerminal(a.in) {
				ask = a.askForTrust
			}
			found, err := op.Run(cmd.Context(), a.here(), op.Trust, ask)
			if err != nil {
				return err
			}
			if found.Missing {
				a.print("There is no %s, so there is nothing to trust.", found.Path)
			}
			if found.AlreadyTrusted {
				a.print("%s is trusted already.", found.Path)
			}
			return nil
		},
	}
}

// askForTrust is the command line's workspace.TrustPrompt.
func (a *app) askForTrust(question workspace.TrustQuestion) (bool, error) {
	if question.Reason != "" {
		a.remark("%s.", question.Reason)
	}
	a.remark("%s:\n\n%s", question.Path, plain.Text(question.Text))
	if !a.agree("It will override your own settings, and the commands in it will run as you, outside any sandbox. Trust it?") {
		return false, nil
	}
	if err := question.Accept(); err != nil {
		return false, err
	}
	a.print("Trusted, until it changes.")
	return true, nil
}
