package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/core/usage"
	"handoff/internal/op"
	"handoff/internal/platform/plain"
)

// defaultCostRows is how many rows `handoff cost` lists unless it is told otherwise.
const defaultCostRows = 100

func costCommands(a *app) []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "cost",
		Short: "Show the tokens that agents have used, and what they cost",
		Long: `Show the tokens that the team's agents have used, or with no team all agents, as their clients recorded them.
Dollars are estimates from list prices, which the setting prices overrides. A model with no price shows tokens only.

Each request counts once, however often a fork, a resume or a subagent repeats it. A rewound turn counts, and the counts
stay when a transcript is deleted. A task has what its worker and its reviewer used.

Only Claude Code, Codex, Gemini CLI and Copilot CLI are counted. They do not record small side requests such as for a title,
requests that were cut off, or a client that an agent starts as a command. Claude Code and Gemini CLI do not record compaction.

Prices include the surcharge for long prompts, but not for fast modes, regions or web searches. A new price changes old
figures too. On a subscription, dollars serve only for comparison.

At a run's budget, the turn of Claude Code or Gemini CLI ends and the session stays open. No hook can end a turn of Codex or
Copilot CLI, so the client is ended and later resumed, but not while you type there and never if the agent is one of your own.`,
		Example: `  handoff cost --by task --since yesterday
  handoff cost --json`,
		Args: cobra.NoArgs,
	}
	by := cmd.Flags().String("by", string(usage.ByAgent), "one row for each `KIND`: agent, task, client or day")
	since := cmd.Flags().String("since", "", plain.SinceHelp)
	last := cmd.Flags().IntP("last", "n", defaultCostRows, "only the `N` rows that were used last; 0, the default with --json, is all")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	kinds := cobra.FixedCompletions([]string{"agent", "task", "client", "day"}, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("by", kinds) // The flag exists.
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		from, err := plain.ParseSince(*since, time.Now())
		if err != nil {
			return err
		}
		query := usage.Query{By: usage.By(strings.ToLower(*by)), Since: from, Last: *last}
		if *asJSON && !cmd.Flags().Changed("last") {
			query.Last = 0
		}
		cost, err := op.Run(cmd.Context(), a.here(), op.Cost, query)
		if err != nil {
			return err
		}
		if cost.Problem != "" {
			a.remark("warning: %s", plain.Line(cost.Problem, 500))
		}
		if *asJSON {
			return a.printJSON(cost)
		}
		return a.printCost(cost.Report)
	}
	return scoped(a, cmd)
}

func (a *app) printCost(report usage.Report) error {
	if len(report.Rows) == 0 {
		a.remark("No tokens have been counted. They are counted for agents that handoff knows, such as those of `handoff do` and `handoff start`.")
		return nil
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\tTOKENS\tINPUT\tCACHED\tOUTPUT\tEST. COST\n", strings.ToUpper(string(report.By)))
	printRow := func(name string, t usage.Total) {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", plain.Line(name, 80), usage.FormatTokens(t.Tokens), usage.FormatTokens(t.Input),
			usage.FormatTokens(t.CacheRead+t.CacheWrite), usage.FormatTokens(t.Output), dollarsOf(t))
	}
	hasManyScopes := slices.ContainsFunc(report.Rows, func(row usage.Row) bool { return row.Scope != report.Rows[0].Scope })
	unlisted := report.Total.Tokens
	for _, row := range report.Rows {
		name := cmp.Or(row.Name, "(no task)")
		if hasManyScopes {
			name = row.Scope + "/" + name
		}
		printRow(name, row.Total)
		unlisted -= row.Tokens
	}
	printRow("Total", report.Total)
	if err := table.Flush(); err != nil {
		return err
	}
	a.print("%s", text.String())
	if unlisted > 0 {
		a.print("The total includes %s tokens of earlier rows, which --last 0 lists.", usage.FormatTokens(unlisted))
	}
	if report.Total.HasPrice() {
		a.print("Dollars are estimates, from your settings or the list prices of %s.", report.PricesDate)
	}
	if len(report.Total.Unpriced) > 0 {
		a.print("No price is known for %s; the setting prices adds one.", plain.Line(strings.Join(report.Total.Unpriced, ", "), 200))
	}
	return nil
}

// dollarsOf marks with a plus sign a figure that leaves out a model.
func dollarsOf(t usage.Total) string {
	switch {
	case len(t.Unpriced) == 0:
		return fmt.Sprintf("$%.2f", t.USD)
	case t.HasPrice():
		return fmt.Sprintf("$%.2f+", t.USD)
	}
	return "-"
}
