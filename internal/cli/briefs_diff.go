package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/brief/export"
	"handoff/internal/op"
	"handoff/internal/platform/plain"
)

func diffCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [PATH...]",
		Short: "Print the changes that a brief covers, whole and cleared of secrets",
		Long: `Print the changes that a brief covers, whole and cleared of secrets. A PATH is a file, a folder or a
pattern, from the current folder or, as in a brief, from the project's root.`,
		Example: "  handoff diff src/cart.go\n  handoff diff --stat --since main",
	}
	var options export.DiffOptions
	cmd.Flags().StringVar(&options.Since, "since", "", "start at this `revision`")
	cmd.Flags().BoolVar(&options.Stat, "stat", false, "print one line for each file, with its changed symbols")
	cmd.Flags().BoolVar(&options.All, "all", false, "also print the files that only untrusted exclude_patterns leave out")
	asJSON := cmd.Flags().Bool("json", false, "print an array of files")
	return a.inProject(cmd, func(ctx context.Context, entry *op.Entry, paths []string) error {
		options.Paths = paths
		progress, clearProgress := a.showProgress()
		result, err := op.Run(ctx, entry, op.Diff, op.DiffInput{DiffOptions: options, Progress: progress})
		clearProgress()
		if err != nil {
			return err
		}
		a.remarkAll(result.Span.Notes)
		if *asJSON {
			return a.printJSON(result.Files)
		}
		a.printDiff(result, options)
		return nil
	})
}

func (a *app) printDiff(result export.DiffResult, options export.DiffOptions) {
	for _, f := range result.Files {
		if options.Stat {
			a.print("%s", f.Line())
		} else {
			fmt.Fprint(a.out, f.Patch())
		}
	}
	if len(result.Files) == 0 {
		where := cmp.Or(strings.Join(options.Paths, ", "), result.Root)
		a.remark("Nothing has changed in %s since %s.", plain.Text(where), result.Span.Since)
	}
}
