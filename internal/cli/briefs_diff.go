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
	"handoff/internal/core/lane"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/home"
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
	all := cmd.Flags().Bool("all", false, "also print the files that only untrusted exclude_patterns leave out")
	asJSON := cmd.Flags().Bool("json", false, "print an array of files")
	return a.inProject(cmd, func(ctx context.Context, p *brief.Project, paths []string) (err error) {
		if *all {
			h, err := home.Find()
			if err != nil {
				return err
			}
			p.Config.ExcludePatterns = p.Config.TrustedExcludes(h)
		}
		detail := brief.ChangeOptions{Lines: true, Uncut: true}
		if !*stat {
			detail.HunkBytes = math.MaxInt
		}
		from := filepath.Clean(workDir(cmd))
		if len(paths) > 0 {
			if detail.Only, err = p.PathFilter(from, paths); err != nil {
				return err
			}
		}
		done := a.showProgress(p)
		changed, span, err := p.CurrentChanges(ctx, *since, detail)
		p.Close() // now, since a reader that closes the pipe ends this process
		if done(); err != nil {
			return err
		}
		if word, found := p.FirstUnknownPath(from, paths, changed); found {
			return noSuchPath(ctx, p.Root, word)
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

// noSuchPath refuses a word that diff was given for a path, and says what to run if it is a lane or a revision.
func noSuchPath(ctx context.Context, root, word string) error {
	refusal := fault.Refuse("there is no file or folder %q in %s", word, root)
	if w, inGit := git.Find(root); inGit {
		for _, dir := range w.Siblings() {
			if strings.EqualFold(lane.NameAt(dir), word) {
				return refusal.WithHint("for the lane of that name, run `%s`", plain.Shell("handoff", "diff", "--dir", dir))
			}
		}
		start, _, _ := strings.Cut(word, "..")
		if id, _ := w.Repo().Resolve(ctx, start+"^{commit}"); id != "" {
			return refusal.WithHint("to start at that revision, run `%s`", plain.Shell("handoff", "diff", "--since", start))
		}
	}
	return refusal.WithHint("`handoff diff --stat` lists the changed files")
}
