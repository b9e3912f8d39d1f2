package cli

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/brief"
	"handoff/internal/brief/export"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
)

func briefCommands(a *app) []*cobra.Command {
	return []*cobra.Command{initCommand(a), exportCommand(a), diffCommand(a), validateCommand(a), schemaCommand(a), watchCommand(a)}
}

// inProject gives a command --dir, and runs it in the project that holds that folder.
func (a *app) inProject(cmd *cobra.Command, run func(ctx context.Context, p *brief.Project, args []string) error) *cobra.Command {
	dir := cmd.Flags().StringP("dir", "d", "", "a `folder` of the project (default: the current one)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := export.Open(cmd.Context(), *dir)
		if err != nil {
			return err
		}
		defer p.Close()
		if err = run(cmd.Context(), p, args); err != nil && cmd.Context().Err() != nil {
			return fault.Refuse("interrupted")
		}
		return err
	}
	return cmd
}

func (a *app) remarkAll(remarks []string) {
	for _, remark := range remarks {
		a.remark("note: %s", plain.Text(remark))
	}
}

func initCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Mark the files as they are now, as the start of later briefs",
		Example: "  handoff init\n  handoff init --force",
		Args:    cobra.NoArgs,
	}
	force := cmd.Flags().BoolP("force", "f", false, "start again; decisions and settings stay")
	asJSON := cmd.Flags().Bool("json", false, "print the session as JSON")
	return a.inProject(cmd, func(ctx context.Context, p *brief.Project, _ []string) error {
		done := a.showProgress(p)
		session, tracked, notes, err := p.Init(ctx, *force)
		if done(); err != nil {
			return err
		}
		if a.remarkAll(notes); *asJSON {
			return a.printJSON(map[string]any{"session_id": session.ID, "project": p.Root, "files": tracked})
		}
		a.print("Session initialized: %s\nTracking %d files in %s", session.ID, tracked, plain.Text(p.Root))
		return nil
	})
}

func exportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write a brief of what has changed, for the next agent",
		Long: `Write a brief: the branch and commits, each changed file with its changed functions, and the diffs,
cleared of secrets. It covers the changes since --since, else since "handoff init", else since this
branch left the integration branch.`,
		Example: `  handoff export -m 'Refunds work; next: the admin page'
  handoff export --token-budget 4000 --include-decisions -o -
  handoff export --since v1.2.0 --compress --for 'cart totals'
  handoff export --format agents`,
		Args: cobra.NoArgs,
	}
	var req export.Options
	flags := cmd.Flags()
	flags.StringVarP(&req.Message, "message", "m", "", "the summary: goal, state and next steps (`text`, or - for standard input)")
	flags.StringVar(&req.Since, "since", "", "start at this `revision`")
	compress := flags.Bool("compress", false, "fit the brief to the token budget, what matters most first")
	budget := flags.Int("token-budget", 0, "the most `tokens` for the whole brief; implies --compress (default: the setting, or 8000)")
	flags.StringVar(&req.Query, "for", "", "put first the files that mention these `words`")
	flags.StringVar(&req.To, "to", "", "leave out what this `agent` has been sent")
	flags.BoolVar(&req.NoDiff, "no-diff", false, "list files, line counts and symbols only")
	flags.BoolVar(&req.Decisions, "include-decisions", false, "add the accepted and proposed decisions")
	flags.BoolVar(&req.Memory, "include-memory", false, "add CLAUDE.md, AGENTS.md and the other memory files")
	flags.StringVar((*string)(&req.Format), "format", "markdown", "markdown (HANDOFF.md), json (HANDOFF.json), claude or agents (a section of CLAUDE.md or AGENTS.md)")
	flags.StringVarP(&req.Output, "output", "o", "", "write to this `file`, or - for standard output")
	asJSON := flags.Bool("json", false, "report on the export as JSON")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"markdown", "json", "claude", "agents"}, cobra.ShellCompDirectiveNoFileComp))
	return a.inProject(cmd, func(ctx context.Context, p *brief.Project, _ []string) error {
		if flags.Changed("compress") {
			req.Compress = compress
		}
		if flags.Changed("token-budget") {
			req.Budget = budget
		}
		if *asJSON && req.Output == export.Stdout {
			if flags.Changed("format") && req.Format != brief.JSON {
				return fault.Refuse("--json and --format %s cannot both go to standard output", req.Format).WithHint("leave out one of them")
			}
			req.Format = brief.JSON
		}
		if req.Message == "-" {
			text, err := files.ReadAtMost(a.in, export.MaxMessage)
			if err != nil {
				return fault.Refuse("cannot read the summary: %w", err).WithHint("put the detail in a file of the project, and name that file")
			}
			req.Message = string(text)
		}
		done := a.showProgress(p)
		res, err := export.Run(ctx, p, req)
		p.Close() // now, since a reader that closes the pipe ends this process
		if done(); err != nil {
			return err
		}
		a.remarkAll(res.Remarks)
		switch {
		case res.Path == export.Stdout:
			_, err = io.WriteString(a.out, res.Text)
		case *asJSON:
			err = a.printJSON(res)
		default:
			a.printExport(res)
		}
		return err
	})
}

// thousands writes a count with commas.
func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

// printExport keeps to the words of the Node tool, plurals too, since scripts match on them.
func (a *app) printExport(res *export.Result) {
	n := thousands
	if res.Delta != nil {
		a.print("Delta for %s: %d new changes, %d unchanged (skipped)", res.Delta.Agent, res.Total, res.Delta.Unchanged)
	}
	if len(res.Keywords) > 0 {
		a.print("Query keywords: %s", strings.Join(res.Keywords, ", "))
	}
	if res.Budget > 0 {
		a.print("Compressed: %s changes -> %s shown (~%s / %s tokens, %d%% used)",
			n(res.Total), n(res.Shown), n(res.Tokens), n(res.Budget), brief.Percent(res.Tokens, res.Budget))
	}
	a.print("Exported to %s\nChanges: %s", plain.Text(res.Path), res.Changes)
	if res.Decisions > 0 {
		a.print("Decisions: %d included", res.Decisions)
	}
}
