package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/brief/decision"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
)

func decisionCommands(a *app) []*cobra.Command {
	return []*cobra.Command{decideCommand(a), decisionsCommand(a)}
}

func decideCommand(a *app) *cobra.Command {
	var draft decision.Decision
	var asJSON bool
	var lists *wordLists
	cmd := &cobra.Command{
		Use:   "decide TITLE --context WHY",
		Short: "Record a decision, and why it was made",
		Example: `  handoff decide "Store notes in SQLite" -c "Notes must survive a restart" \
    -a PostgreSQL "Flat JSON files" -t storage database`,
		RunE: func(cmd *cobra.Command, args []string) error {
			draft.Title = strings.Join(lists.take(args), " ")
			if draft.Title == "" {
				return fault.Refuse("a decision needs a title").
					WithHint("put it first, as --tags and --alternatives take every word up to the next flag")
			}
			result, err := op.Run(cmd.Context(), a.here(), op.Decide, draft)
			if err != nil {
				return err
			}
			a.printDecisionWarnings(result.Warnings)
			if asJSON {
				return a.printJSON(result.Decision)
			}
			a.printRecorded(result.Decision)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&draft.Context, "context", "c", "", "why a decision was needed (required)")
	flags.StringVarP(&draft.Decision, "decision", "d", "", "what was decided (default: the title)")
	flags.StringP("alternatives", "a", "", "what else was considered: all `words` up to the next flag")
	flags.StringVar(&draft.Consequences, "consequences", "", "what follows from it")
	flags.StringP("tags", "t", "", "tags to find it by: all `words` up to the next flag")
	flags.StringVarP(&draft.Status, "status", "s", decision.Accepted, "accepted, proposed, superseded or deprecated")
	flags.StringVar(&draft.Supersedes, "supersedes", "", "the `id` of the decision that this one replaces")
	flags.StringVar(&draft.Agent, "agent", "", "who decided")
	flags.BoolVar(&asJSON, "json", false, "print the decision as JSON")
	_ = cmd.MarkFlagRequired("context")
	lists = newWordLists(flags, map[string]*[]string{"alternatives": &draft.Alternatives, "tags": &draft.Tags})
	return cmd
}

func (a *app) printRecorded(d decision.Decision) {
	a.print("Decision recorded: %s\n  Title:  %s\n  Status: %s", d.ID, plain.Line(d.Title, 200), d.Status)
	if len(d.Tags) > 0 {
		a.print("  Tags:   %s", plain.Line(strings.Join(d.Tags, ", "), 200))
	}
	if d.Supersedes != "" {
		a.print("  Supersedes: %s", plain.Line(d.Supersedes, 200))
	}
	a.print("\nSee it with `handoff decisions show %s`.", d.ID)
}

func (a *app) printDecisionWarnings(warnings []string) {
	for _, warning := range warnings {
		a.remark("warning: %s", plain.Text(warning))
	}
}

func decisionsCommand(a *app) *cobra.Command {
	cmd := listDecisionsCommand(a, "decisions")
	cmd.AddCommand(listDecisionsCommand(a, "list"), showDecisionCommand(a), reviewDecisionsCommand(a))
	return cmd
}

func listDecisionsCommand(a *app, use string) *cobra.Command {
	var filter decision.Filter
	var format string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     use,
		Short:   "List the decisions of this worktree and its siblings, oldest first",
		Example: "  handoff decisions --search sqlite --status accepted",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if format != "table" && format != "json" {
				return fault.Refuse("%q is not a format", format).Coded("E602").WithHint("use table or json")
			}
			result, err := op.Run(cmd.Context(), a.here(), op.ListDecisions, filter)
			a.printDecisionWarnings(result.Warnings)
			switch {
			case err != nil:
				return err
			case asJSON || format == "json":
				return a.printJSON(result.Decisions)
			case result.Total == 0:
				a.print("No decisions recorded yet.")
				a.remark(`Record one with: handoff decide "What was decided" --context "Why"`)
			case len(result.Decisions) == 0:
				a.print("No decisions match the given filters.")
			default:
				a.printDecisions(result.Decisions)
			}
			// A list of suggestions that cannot be read is reported by `decisions review`.
			if pending, _ := op.Run(cmd.Context(), a.here(), op.PendingSuggestions, op.None{}); len(pending) > 0 {
				a.remark("Suggestions that wait for `handoff decisions review`: %d", len(pending))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&filter.Search, "search", "", "only those that hold this `text`")
	cmd.Flags().StringVar(&filter.Tag, "tag", "", "only those with this tag")
	cmd.Flags().StringVar(&filter.Status, "status", "", "only accepted, proposed, superseded or deprecated ones")
	cmd.Flags().StringVar(&format, "format", "table", "table or json")
	cmd.Flags().BoolVar(&asJSON, "json", false, "the same as --format json")
	return cmd
}

func (a *app) printDecisions(all []decision.Decision) {
	cell := strings.NewReplacer(`\`, `\\`, "|", `\|`).Replace
	a.print("| ID | Title | Status | Date | Tags |\n|----|-------|--------|------|------|")
	for _, d := range all {
		title := []rune(plain.Line(d.Title, 100))
		if len(title) > 50 {
			title = append(title[:47], []rune("...")...)
		}
		tags := plain.Line(strings.Join(d.Tags, ", "), 200)
		a.print("| `%s` | %s | %s | %s | %s |", d.ID, cell(string(title)), d.Status, d.Day(), cell(tags))
	}
	a.print("\n%s total", plain.Count(len(all), "decision"))
	for _, d := range all {
		if d.Worktree != "" {
			a.remark("%s is from the worktree %s", d.ID, plain.Text(d.Worktree))
		}
		if len(d.SupersededBy) > 1 {
			a.remark("%s was superseded more than once; check that these agree: %s", d.ID, strings.Join(d.SupersededBy, ", "))
		}
	}
}

func showDecisionCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Print one decision; the start of its id is enough",
		Example: "  handoff decisions show gg6xa71a",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := op.Run(cmd.Context(), a.here(), op.ShowDecision, args[0])
			a.printDecisionWarnings(result.Warnings)
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(result.Decision)
			}
			a.print("%s", result.Decision.Markdown())
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the decision as JSON")
	return cmd
}
