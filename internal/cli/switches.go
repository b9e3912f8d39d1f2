package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/op"
	"handoff/internal/storage/home"
)

func switchCommands(a *app) []*cobra.Command {
	return append([]*cobra.Command{onCommand(a), offCommand(a)}, scoped(a, haltCommand(a), resumeCommand(a))...)
}

func onCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "on",
		Short:   "Hand mail over again, in every team",
		Example: "  handoff on",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := op.Run(cmd.Context(), a.here(), op.Arm, true); err != nil {
				return err
			}
			a.here().StartCourier()
			a.print("handoff is on: mail is handed over.")
			return nil
		},
	}
}

func offCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "off",
		Short:   "Keep all mail and hand none over, in every team",
		Example: "  handoff off",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := op.Run(cmd.Context(), a.here(), op.Arm, false); err != nil {
				return err
			}
			a.print("handoff is off: mail is kept until `handoff on`.")
			return nil
		},
	}
}

func haltCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "halt [REASON...]",
		Short:   "Stop this team's mail, and tell its working agents why",
		Example: "  handoff halt 'the staging database is down'",
		RunE: func(cmd *cobra.Command, words []string) error {
			reason := strings.Join(words, " ")
			if reason == "-" {
				var err error
				if reason, err = a.text(words, ""); err != nil {
					return err
				}
			}
			scope, err := op.Run(cmd.Context(), a.here(), op.Halt, cmp.Or(reason, home.NoReason))
			if err != nil {
				return err
			}
			a.print("Team %s is halted: its mail is kept until `handoff resume`.", scope)
			return nil
		},
	}
}

func resumeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "resume",
		Short:   "Lift this team's halt",
		Example: "  handoff resume --scope shop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := op.Run(cmd.Context(), a.here(), op.Resume, op.None{})
			if err != nil {
				return err
			}
			if !result.WasHalted {
				a.print("Team %s was not halted.", result.Scope)
				return nil
			}
			a.here().StartCourier()
			a.print("Team %s goes on.", result.Scope)
			return nil
		},
	}
}
