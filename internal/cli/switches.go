package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/op"
	"handoff/internal/storage/home"
)

func switchCommands(a *app) []*cobra.Command {
	return append([]*cobra.Command{
		armCommand(a, true, &cobra.Command{Use: "on", Short: "Hand mail over again, in every scope", Example: "  handoff on"}),
		armCommand(a, false, &cobra.Command{Use: "off", Short: "Keep all mail and hand none over, in every scope", Example: "  handoff off"}),
	}, scoped(a, haltCommand(a), resumeCommand(a))...)
}

func armCommand(a *app, on bool, cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(*cobra.Command, []string) error {
		d, err := a.desk(".") // first, since a new store arms
		if err == nil {
			err = d.Home.Arm(on)
		}
		switch {
		case err != nil:
		case on:
			a.ensureCourier(d.Home)
			a.print("handoff is on: mail is handed over.")
		default:
			a.print("handoff is off: mail is kept until `handoff on`.")
		}
		return err
	}
	return cmd
}

func haltCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "halt [REASON...]",
		Short:   "Stop this scope's mail, and tell its working agents why",
		Example: "  handoff halt 'the staging database is down'",
		RunE: func(cmd *cobra.Command, words []string) (err error) {
			reason := strings.Join(words, " ")
			if reason == "-" {
				if reason, err = a.text(words, ""); err != nil {
					return err
				}
			}
			scope, err := op.Run(cmd.Context(), a.here(), op.Halt, cmp.Or(reason, home.NoReason))
			if err == nil {
				a.print("Scope %s is halted: its mail is kept until `handoff resume`.", scope)
			}
			return err
		},
	}
}

func resumeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "resume",
		Short:   "Lift this scope's halt",
		Example: "  handoff resume --scope shop",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			d, err := a.desk(".")
			if err != nil {
				return err
			}
			if err := d.RequireScope(); err != nil {
				return err
			}
			if d.Home.Halted(d.Scope) == "" {
				a.print("Scope %s was not halted.", d.Scope)
				return nil
			}
			if err := d.Home.Resume(d.Scope); err != nil {
				return err
			}
			a.ensureCourier(d.Home)
			a.print("Scope %s goes on.", d.Scope)
			return nil
		},
	}
}
