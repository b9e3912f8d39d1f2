package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/cli/demo"
	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/project"
	"handoff/internal/work/install"
)

func doctorCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [NAME]",
		Short: "Check the whole path of a message, and say how to mend it",
		Long: "Check programs, clients, store and courier, pass a task between two stand-in agents and back, and say why each waiting message is held.\n" +
			"With NAME, also send that running agent a note, which costs one model request. It exits 1 if a check fails, and 0 on warnings.",
		Example: "  handoff doctor\n  handoff doctor audit\n  handoff doctor --leftovers",
		Args:    cobra.MaximumNArgs(1),
	}
	onlyLeftovers := cmd.Flags().Bool("leftovers", false, "only name what would hide or race handoff")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		m, err := machine()
		if err != nil {
			return err
		}
		all := []install.Finding{}
		report := func(found ...install.Finding) {
			if all = append(all, found...); !*asJSON {
				printFindings(a.out, found)
			}
		}
		report(m.Leftovers(cmd.Context())...)
		if !*onlyLeftovers {
			report(m.Programs(cmd.Context(), project.Root("."))...)
			report(m.Trash()...)
			report(install.Gates(m.Home, ".")...)
			a.examineMail(cmd.Context(), m, args, report)
		}
		healthy := !slices.ContainsFunc(all, func(f install.Finding) bool { return f.Status == install.Fail })
		if *asJSON {
			err = a.printJSON(map[string]any{"ok": healthy, "version": version, "findings": all})
		}
		if err == nil && !healthy {
			return fault.Silent(fault.Refused)
		}
		return err
	}
	return scoped(a, cmd)[0]
}

func (a *app) examineMail(ctx context.Context, m install.Machine, agents []string, report func(...install.Finding)) {
	report(m.RoundTrip(func() error { return demo.Run(ctx, io.Discard, false) }))
	d, sound := m.Store(func() (*delivery.Request, error) { return a.desk(".") })
	if report(sound); d == nil {
		return
	}
	report(m.Courier(ctx)...)
	report(install.Screens(ctx, d.Service)...)
	for _, name := range agents {
		report(install.NewFinding("round trip", install.Fail, install.Ping(ctx, d, name), name+"'s model has read a note"))
	}
	waiting, err := install.Waiting(ctx, d.Service)
	if report(waiting...); err != nil {
		report(install.NewFinding("mail", install.Fail, err, ""))
	}
}

func printFindings(to io.Writer, found []install.Finding) {
	const mostIDs = 5
	for _, f := range found {
		text := strings.ReplaceAll(f.Text, os.Getenv("HOME")+"/", "~/")
		if n := len(f.Messages); n > mostIDs {
			text = fmt.Sprintf("%s and %d more %s", strings.Join(f.Messages[:mostIDs], ", "), n-mostIDs, text)
		} else if n > 0 {
			text = strings.Join(f.Messages, ", ") + " " + text
		}
		fmt.Fprintf(to, "%-4s  %-10s  %s\n", f.Status, f.Check, plain.Text(text))
		if f.Fix != "" {
			fmt.Fprintf(to, "%18sfix: %s\n", "", plain.Text(f.Fix))
		}
	}
}
