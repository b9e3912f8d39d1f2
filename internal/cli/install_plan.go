package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/work/install"
)

// consent is the flags of a command that shows a plan and asks.
type consent struct{ dryRun, yes, asJSON bool }

func (c *consent) flags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "show the plan, and change nothing")
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "print JSON")
}

// given shows the steps and asks, unless the flags have answered or nothing is to be done.
func (c *consent) given(a *app, plan *install.Plan) error {
	answered := c.dryRun || c.yes || !plan.HasChanges()
	if !c.asJSON {
		printPlan(a.out, plan)
	} else if !answered {
		printPlan(a.err, plan)
	}
	if answered || a.agree("Go ahead?") {
		return nil
	}
	return fault.Refuse("nothing was changed").WithHint("add --yes to go ahead without being asked")
}

// printPlan gives skills and links one line for each folder.
func printPlan(to io.Writer, plan *install.Plan) {
	place := func(s install.Step) string {
		switch {
		case s.Note == "" && slices.Contains(s.Parts, install.Skills):
			return s.Path[:strings.LastIndex(s.Path, "/skills/")+len("/skills/")]
		case s.Note == "" && slices.Contains(s.Parts, install.Compat):
			return filepath.Dir(s.Path) + "/"
		}
		return s.Path
	}
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	counts := map[string]int{}
	for _, s := range plan.Steps {
		counts[string(s.Action)+place(s)]++
	}
	for _, s := range plan.Steps {
		n := counts[string(s.Action)+place(s)]
		delete(counts, string(s.Action)+place(s))
		if s.Action == install.None || n == 0 {
			continue
		}
		path, what := s.Path, strings.TrimPrefix(s.Client+": "+install.JoinParts(s.Parts, ", "), ": ")
		if n > 1 {
			path = fmt.Sprintf("%d files in %s", n, tilde(place(s)))
		}
		if s.Note != "" {
			what += " (" + s.Note + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.Action, plain.Text(tilde(path)), plain.Text(what))
	}
	if plan.Imports > 0 {
		fmt.Fprintf(table, "import\t%s\tof the older tools, whose files stay as they are\n", plain.Count(plan.Imports, "unread message"))
	}
	for _, root := range plan.Watchers {
		fmt.Fprintf(table, "stop\t%s\tits `handoff watch`\n", plain.Text(tilde(root)))
	}
	_ = table.Flush()
}

// tilde shortens a path in the user's home.
func tilde(path string) string {
	if rest, ok := strings.CutPrefix(path, os.Getenv("HOME")+"/"); ok {
		return "~/" + rest
	}
	return path
}
