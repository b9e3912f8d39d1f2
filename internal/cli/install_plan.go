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

// planFlags are the flags of a command that shows a plan and asks before it goes ahead.
type planFlags struct{ dryRun, yes, asJSON bool }

func (f *planFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show the plan, and change nothing")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print JSON")
}

// confirmPlan shows the steps and asks, unless the flags have answered or nothing is to be done.
func (a *app) confirmPlan(plan *install.Plan, flags planFlags) error {
	answered := flags.dryRun || flags.yes || !plan.HasChanges()
	if !flags.asJSON {
		printPlan(a.out, plan)
	} else if !answered {
		printPlan(a.err, plan)
	}
	if answered || a.agree("Go ahead?") {
		return nil
	}
	if !isTerminal(a.in) {
		return fault.Refuse("nothing was changed: there is no terminal at which to ask you").WithHint("add --yes to make these changes")
	}
	return fault.Refuse("nothing was changed").WithHint("add --yes to go ahead without being asked")
}

// stepGroup is the steps that share a line of a printed plan.
type stepGroup struct {
	first install.Step
	place string
	count int
}

// groupSteps joins the steps that do the same to the skills or links of one folder, and leaves out those that do nothing.
func groupSteps(steps []install.Step) []stepGroup {
	var groups []stepGroup
	for _, step := range steps {
		if step.Action == install.None {
			continue
		}
		place := placeOfStep(step)
		at := slices.IndexFunc(groups, func(g stepGroup) bool { return g.place == place && g.first.Action == step.Action })
		if at < 0 {
			at = len(groups)
			groups = append(groups, stepGroup{first: step, place: place})
		}
		groups[at].count++
	}
	return groups
}

// placeOfStep returns the folder of a skill or a link, and the file of any other step. A step with a note keeps its own line.
func placeOfStep(step install.Step) string {
	const skillsFolder = "/skills/"
	switch {
	case step.Note != "":
		return step.Path
	case slices.Contains(step.Parts, install.Skills):
		return step.Path[:strings.LastIndex(step.Path, skillsFolder)+len(skillsFolder)]
	case slices.Contains(step.Parts, install.Compat):
		return filepath.Dir(step.Path) + "/"
	}
	return step.Path
}

func printPlan(to io.Writer, plan *install.Plan) {
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	for _, group := range groupSteps(plan.Steps) {
		step := group.first
		path := tilde(step.Path)
		if group.count > 1 {
			path = fmt.Sprintf("%d files in %s", group.count, tilde(group.place))
		}
		what := install.JoinParts(step.Parts, ", ")
		if step.Client != "" {
			what = step.Client + ": " + what
		}
		if step.Note != "" {
			what += " (" + step.Note + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", step.Action, plain.Text(path), plain.Text(what))
	}
	if plan.Imports > 0 {
		fmt.Fprintf(table, "import\t%s\tof the older tools, whose files stay as they are\n", plain.Count(plan.Imports, "unread message"))
	}
	for _, root := range plan.Watchers {
		fmt.Fprintf(table, "stop\t%s\tits `handoff watch`\n", plain.Text(tilde(root)))
	}
	for _, root := range plan.Runs {
		fmt.Fprintf(table, "pause\t%s\tits run of tasks\n", plain.Text(tilde(root)))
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
