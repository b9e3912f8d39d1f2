package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/cli/compat"
	"handoff/internal/cli/demo"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/work/install"
)

func doctorCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [NAME]",
		Short: "Check the whole path of a message, and say how to mend it",
		Long: `Check programs, clients, store and courier, pass a task between two stand-in agents and back, and say why each waiting message is held.
With NAME, also send that running agent a note, which costs one model request. It exits 1 if a check fails, and 0 on warnings.

It also names what older tools have left behind, settings that set nothing, client versions that differ from the tested
ones, hooks that are off or failed in the last day, agents that wait for you, and a trash of 1 GB or more.`,
		Example: "  handoff doctor\n  handoff doctor audit\n  handoff doctor --leftovers",
		Args:    cobra.MaximumNArgs(1),
	}
	onlyLeftovers := cmd.Flags().Bool("leftovers", false, "only name what would hide or race handoff")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, agents []string) error {
		leftovers, err := op.Run(cmd.Context(), a.here(), op.FindLeftovers, compat.Names())
		if err != nil {
			return err
		}
		all := []install.Finding{}
		report := func(found ...install.Finding) {
			all = append(all, found...)
			if !*asJSON {
				printFindings(a.out, found)
			}
		}
		report(leftovers...)
		if !*onlyLeftovers {
			if err := a.runChecks(cmd.Context(), agents, report); err != nil {
				return err
			}
		}
		healthy := install.IsHealthy(all)
		if *asJSON {
			if err := a.printJSON(map[string]any{"ok": healthy, "version": version, "findings": all}); err != nil {
				return err
			}
		}
		if !healthy {
			return fault.Silent(fault.Refused)
		}
		return nil
	}
	return scoped(a, cmd)[0]
}

// runChecks reports each finding as soon as it is made.
func (a *app) runChecks(ctx context.Context, agents []string, report func(...install.Finding)) error {
	storeWorks, err := op.Run(ctx, a.here(), op.CheckMachine, install.CheckOptions{
		RunDemo: func() error { return demo.RoundTrip(ctx) },
		TryWrite: func() error {
			_, err := op.Run(ctx, a.here(), op.TryWrite, op.None{})
			return err
		},
		Report: report,
	})
	if err != nil || !storeWorks {
		return err
	}
	_, err = op.Run(ctx, a.here(), op.CheckAgents, install.AgentCheckOptions{Ping: agents, Report: report})
	return err
}

func printFindings(to io.Writer, found []install.Finding) {
	const maxIDs = 5
	for _, f := range found {
		text := strings.ReplaceAll(f.Text, os.Getenv("HOME")+"/", "~/")
		if n := len(f.Messages); n > maxIDs {
			text = fmt.Sprintf("%s and %d more %s", strings.Join(f.Messages[:maxIDs], ", "), n-maxIDs, text)
		} else if n > 0 {
			text = strings.Join(f.Messages, ", ") + " " + text
		}
		fmt.Fprintf(to, "%-4s  %-10s  %s\n", f.Status, f.Check, plain.Text(text))
		if f.Fix != "" {
			fmt.Fprintf(to, "%18sfix: %s\n", "", plain.Text(f.Fix))
		}
	}
}
