package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/brief"
	"handoff/internal/plain"
)

func diffCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [PATH...]",
		Short: "Print the changes that a brief covers, whole and cleared of secrets",
		Long: `Print the changes that a brief covers, whole and cleared of secrets. A PATH is a file, a folder or a
pattern, from the current folder or, as in a brief, from the project's root.`,
		Example: "  handoff diff src/cart.go\n  handoff diff --stat --since main",
	}
	since := cmd.Flags().String("since", "", "start at this `revision`")
	stat := cmd.Flags().Bool("stat", false, "print one line for each file, with its changed symbols")
	asJSON := cmd.Flags().Bool("json", false, "print an array of files")
	return a.inProject(cmd, func(ctx context.Context, p *brief.Project, paths []string) (err error) {
		detail := brief.Detail{Lines: true, Uncut: true}
		if !*stat {
			detail.HunkBytes = math.MaxInt
		}
		if len(paths) > 0 {
			from, _ := cmd.Flags().GetString("dir")
			if detail.Only, err = p.Picker(filepath.Clean(from), paths); err != nil {
				return err
			}
		}
		done := a.showProgress(p)
		changed, span, err := p.Current(ctx, *since, detail)
		p.Close() // now, since a reader that closes the pipe ends this process
		if done(); err != nil {
			return err
		}
		if a.remarkAll(span.Notes); *asJSON {
			return a.printJSON(changed)
		}
		for _, f := range changed {
			if *stat {
				a.print("%s", f.Line())
			} else {
				fmt.Fprint(a.out, f.Patch())
			}
		}
		if len(changed) == 0 {
			a.remark("Nothing has changed in %s since %s.", plain.Text(cmp.Or(strings.Join(paths, ", "), p.Root)), span.Since)
		}
		return nil
	})
}
