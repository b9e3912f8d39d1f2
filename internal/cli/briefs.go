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
	"handoff/internal/brief/tokens"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
)

func briefCommands(a *app) []*cobra.Command {
	return []*cobra.Command{initCommand(a), exportCommand(a), diffCommand(a), validateCommand(a), schemaCommand(a), watchCommand(a)}
}

// inProject gives a command --dir, and runs it with the entry that is aimed at that folder.
func (a *app) inProject(cmd *cobra.Command, run func(ctx context.Context, entry *op.Entry, args []string) error) *cobra.Command {
	dir := cmd.Flags().StringP("dir", "d", "", "a `folder` of the project (default: the current one)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// The folder is checked here so that a refusal names it as it was typed.
		if err := export.CheckDir(*dir); err != nil {
			return err
		}
		return run(cmd.Context(), a.at(*dir), args)
	}
	return cmd
}

// ifChanged returns a flag's value if the flag was given, and otherwise nil.
func ifChanged[T any](cmd *cobra.Command, flag string, value *T) *T {
	if !cmd.Flags().Changed(flag) {
		return nil
	}
	return value
}

func (a *app) remarkAll(remarks []string) {
	for _, remark := range remarks {
		a.remark("note: %s", plain.Text(remark))
	}
}

func initCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Mark the files as they are now, as the start of later briefs",
		Long: `Mark the files as they are now, as the start of later briefs.

The starting point is kept in .handoff/objects, and your index, refs and objects stay as they are. If git later prunes part
of it, a brief says so and starts from its commit.`,
		Example: "  handoff init\n  handoff init --force",
		Args:    cobra.NoArgs,
	}
	force := cmd.Flags().BoolP("force", "f", false, "start again; decisions and settings stay")
	asJSON := cmd.Flags().Bool("json", false, "print the session as JSON")
	return a.inProject(cmd, func(ctx context.Context, entry *op.Entry, _ []string) error {
		progress, clearProgress := a.showProgress()
		result, err := op.Run(ctx, entry, op.InitSession, op.InitInput{Force: *force, Progress: progress})
		clearProgress()
		if err != nil {
			return err
		}
		a.remarkAll(result.Notes)
		if *asJSON {
			return a.printJSON(result)
		}
		a.print("Session initialized: %s\nTracking %s in %s", result.SessionID, plain.Count(result.Files, "file"), plain.Text(result.Project))
		return nil
	})
}

func exportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write a brief of what has changed, for the next agent",
		Long: `Write a brief: the branch and commits, each changed file with its changed functions, and the diffs,
cleared of secrets. It covers the changes since --since, else since "handoff init", else since this
branch left the integration branch.

If --since has moved on since your branch left it, their merge base counts. With no commit or no git, every file is new.
Left out are ignored files, an untracked node_modules, exclude_patterns, .handoff/, earlier briefs and other worktrees.

Within a budget, hunks go in by tier, with edits before new files and changes of imports last:

- critical: manifests, CI, .env, and paths with a whole word such as auth, crypto or migrations;
- high: other source;
- medium: tests, and whatever fits no other tier;
- low: docs, then lock files, then generated files.

If not every file can be named, the rest are counted by directory. A budget too small for the header is refused.
Lines are cut at 1,000 bytes, and deleted and generated files have no hunks; "handoff diff" prints these whole. The content
of a file over 16 MiB is never shown. Bytes that are not UTF-8 are shown as escapes. An @ that would make a client import a
file gets a backslash. If the file that a brief replaces may hold somebody's edits, a copy stays in .handoff/.

Symbols are functions, methods, types, macros, and top-level constants and variables. An edit names the innermost one, as
in Store.get, and overloads share a name. A rename is one removed and one added. Moving or re-indenting code, and comments
above a symbol, change nothing; nor does spacing in shell and in C macros. Macros are not expanded, and K&R C is not read.
Ruby, and a file that does not parse, are read by indentation. Files over 2 MiB and names over 200 bytes are left out.
The extensions are .go .py .pyi .pyw .ts .tsx .mts .cts .js .jsx .mjs .cjs .c .h .cc .cpp .cxx .hh .hpp .hxx .rs .java .kt .kts
.cs .rb .rake .php .swift .sh .bash .zsh and .ksh.`,
		Example: `  handoff export -m 'Refunds work; next: the admin page'
  handoff export --token-budget 4000 --include-decisions -o -
  handoff export --since v1.2.0 --compress --for 'cart totals'
  handoff export --format agents`,
		Args: cobra.NoArgs,
	}
	var options export.Options
	flags := cmd.Flags()
	flags.StringVarP(&options.Message, "message", "m", "", "the summary: goal, state and next steps (`text`, or - for standard input)")
	flags.StringVar(&options.Since, "since", "", "start at this `revision`")
	compress := flags.Bool("compress", false, "fit the brief to the token budget, what matters most first")
	budget := flags.Int("token-budget", 0, "the most `tokens` for the whole brief; implies --compress (default: the setting, or 8000)")
	flags.StringVar(&options.Query, "for", "", "put first the files that mention these `words`")
	flags.StringVar(&options.To, "to", "", "leave out what this `agent` has been sent")
	flags.BoolVar(&options.NoDiff, "no-diff", false, "list files, line counts and symbols only")
	flags.BoolVar(&options.Decisions, "include-decisions", false, "add the accepted and proposed decisions")
	flags.BoolVar(&options.Memory, "include-memory", false, "add CLAUDE.md, AGENTS.md and the other memory files")
	flags.StringVar((*string)(&options.Format), "format", "markdown",
		"markdown (HANDOFF.md), json (HANDOFF.json), claude or agents (a section of CLAUDE.md or AGENTS.md)")
	flags.StringVarP(&options.Output, "output", "o", "", "write to this `file`, or - for standard output")
	asJSON := flags.Bool("json", false, "report on the export as JSON")
	formats := []string{"markdown", "json", "claude", "agents"}
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return a.inProject(cmd, func(ctx context.Context, entry *op.Entry, _ []string) error {
		options.Compress = ifChanged(cmd, "compress", compress)
		options.Budget = ifChanged(cmd, "token-budget", budget)
		if *asJSON && options.Output == export.Stdout {
			if flags.Changed("format") && options.Format != brief.JSON {
				return fault.Refuse("--json and --format %s cannot both go to standard output", options.Format).WithHint("leave out one of them")
			}
			options.Format = brief.JSON
		}
		return a.runExport(ctx, entry, options, *asJSON)
	})
}

func (a *app) runExport(ctx context.Context, entry *op.Entry, options export.Options, asJSON bool) error {
	if options.Message == "-" {
		text, err := files.ReadAtMost(a.in, export.MaxMessage)
		if err != nil {
			return fault.Refuse("cannot read the summary: %w", err).WithHint("put the detail in a file of the project, and name that file")
		}
		options.Message = string(text)
	}
	tokens.PaceCollector()
	progress, clearProgress := a.showProgress()
	result, err := op.Run(ctx, entry, op.Export, op.ExportInput{Options: options, Progress: progress})
	clearProgress()
	if err != nil {
		return err
	}
	a.remarkAll(result.Remarks)
	if result.Path == export.Stdout {
		_, err := io.WriteString(a.out, result.Text)
		return err
	}
	if asJSON {
		return a.printJSON(result)
	}
	a.printExport(result)
	return nil
}

// thousands writes a count with commas.
func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

// printExport keeps to the words of handoff-cli, since scripts match on them.
func (a *app) printExport(result *export.Result) {
	if result.Delta != nil {
		a.print("Delta for %s: %s, %d unchanged (skipped)", result.Delta.Agent, plain.Count(result.Total, "new change"), result.Delta.Unchanged)
	}
	if len(result.Keywords) > 0 {
		a.print("Query keywords: %s", strings.Join(result.Keywords, ", "))
	}
	if result.Budget > 0 {
		changes := thousands(result.Total) + " changes"
		if result.Total == 1 {
			changes = "1 change"
		}
		a.print("Compressed: %s -> %s shown (~%s / %s tokens, %d%% used)",
			changes, thousands(result.Shown), thousands(result.Tokens), thousands(result.Budget),
			brief.Percent(result.Tokens, result.Budget))
	}
	a.print("Exported to %s\nChanges: %s", plain.Text(result.Path), result.Changes)
	if result.Decisions > 0 {
		a.print("Decisions: %d included", result.Decisions)
	}
}
