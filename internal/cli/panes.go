package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"handoff/internal/core/team"
	"handoff/internal/op"
	"handoff/internal/work/workspace"
)

func paneCommands(a *app) []*cobra.Command {
	return scoped(a, focusCommand(a), layoutCommand(a))
}

func attachCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "attach [NAME]",
		Short:   "Show the team's tmux session, or one agent's pane in it",
		Example: "  handoff attach\n  handoff attach impl",
		Args:    cobra.MaximumNArgs(1),
	}
	var options workspace.AttachOptions
	sessionFlag(cmd, &options.Session)
	dir := projectDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			options.Pane = &args[0]
		}
		_, err := op.Run(cmd.Context(), a.at(*dir), op.Attach, options)
		return err
	}
	return cmd
}

func focusCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "focus NAME",
		Short:   "Go to a pane, by its agent, label or id",
		Example: "  handoff focus audit",
		Args:    cobra.ExactArgs(1),
	}
	return a.paneVerb(cmd, func(ctx context.Context, pane workspace.Target, _ []string) error {
		_, err := op.Run(ctx, a.here(), op.FocusPane, pane)
		return err
	})
}

func layoutCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "layout STYLE",
		Short: "Arrange the team's panes: grid, horizontal or vertical",
		Long: "Arrange the team's panes: grid (or tiled), horizontal, vertical, main-horizontal or main-vertical.\n" +
			"The choice holds for added and restored panes too.",
		Example:   "  handoff layout horizontal",
		Args:      cobra.ExactArgs(1),
		ValidArgs: workspace.Layouts(),
	}
	var session string
	sessionFlag(cmd, &session)
	dir := projectDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, err := op.Run(cmd.Context(), a.at(*dir), op.ArrangePanes, workspace.ArrangeOptions{Session: session, Style: args[0]})
		return err
	}
	return cmd
}

func listCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List every pane of the terminal, and its agent",
		Example: "  handoff list --json",
		Args:    cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	dir := projectDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		panes, err := op.Run(cmd.Context(), a.at(*dir), op.ListPanes, workspace.ListOptions{})
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(panes.Rows)
		}
		return a.printPanes(panes)
	}
	return cmd
}

func (a *app) printPanes(panes workspace.PaneTable) error {
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Pane\tLabel\tProcess\tAgent\tStatus\tAddress")
	for _, row := range panes.Rows {
		if row.Agent != "" && !team.Same(row.Scope, panes.Scope) {
			row.Agent = row.Scope + "/" + row.Agent
		}
		cells := []string{row.Pane, row.Label, row.Process, row.Agent, string(row.State), row.Address}
		for i, cell := range cells {
			cells[i] = cmp.Or(cell, "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

func nameCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "name LABEL",
		Short: "Label this pane, or another",
		Long:  "Label a pane. No program in it can change the label. An agent's name, to which mail goes, stays as it is.",
		Example: `  handoff name server
  handoff name 'review of #42' --pane audit`,
		Args: cobra.ExactArgs(1),
	}
	target := cmd.Flags().StringP("pane", "p", "", "the `pane`, by its id, agent or label")
	dir := projectDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.at(*dir)
		return a.labelPane(cmd.Context(), workspace.LabelOptions{Target: workspace.Target{Name: *target}, Own: *target == "", Label: args[0]})
	}
	return cmd
}

func (a *app) labelPane(ctx context.Context, options workspace.LabelOptions) error {
	id, err := op.Run(ctx, a.here(), op.LabelPane, options)
	if err != nil {
		return err
	}
	a.print("Pane %s is labelled %s.", id, options.Label)
	return nil
}

func relabelCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "relabel",
		Short:   "Put the labels back on the team's panes",
		Example: "  handoff relabel",
		Args:    cobra.NoArgs,
	}
	var session string
	sessionFlag(cmd, &session)
	dir := projectDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		count, err := op.Run(cmd.Context(), a.at(*dir), op.RelabelPanes, session)
		if err != nil {
			return err
		}
		a.print("Panes relabelled: %d.", count)
		return nil
	}
	return cmd
}
