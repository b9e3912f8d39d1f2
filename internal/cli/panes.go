package cli

import (
	"cmp"
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/work/workspace"
)

func paneCommands(a *app) []*cobra.Command {
	return scoped(a, focusCommand(a), layoutCommand(a))
}

// atDesk completes a command that works at the desk of the project that --dir names.
func (a *app) atDesk(cmd *cobra.Command, run func(ctx context.Context, d *delivery.Request, args []string) error) *cobra.Command {
	dir := cmd.Flags().StringP("dir", "d", ".", "a `directory` of the project")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d, err := a.desk(*dir)
		if err != nil {
			return err
		}
		return run(cmd.Context(), d, args)
	}
	return cmd
}

// atPane completes a command whose first argument names a pane. run gets the other arguments.
func (a *app) atPane(cmd *cobra.Command, run func(ctx context.Context, p workspace.Pane, args []string) error) *cobra.Command {
	var session string
	sessionFlag(cmd, &session)
	return a.atDesk(cmd, func(ctx context.Context, d *delivery.Request, args []string) error {
		p, err := workspace.FindPane(ctx, d, session, args[0])
		if err != nil {
			return err
		}
		return run(ctx, p, args[1:])
	})
}

func focusCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "focus NAME", Short: "Go to a pane, by its agent, label or id", Example: "  handoff focus audit", Args: cobra.ExactArgs(1)}
	return a.atPane(cmd, func(ctx context.Context, p workspace.Pane, _ []string) error { return p.Focus(ctx) })
}

func layoutCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:       "layout STYLE",
		Short:     "Arrange the team's panes: grid, horizontal or vertical",
		Long:      "Arrange the team's panes: grid (or tiled), horizontal, vertical, main-horizontal or main-vertical.\nThe choice holds for added and restored panes too.",
		Example:   "  handoff layout horizontal",
		Args:      cobra.ExactArgs(1),
		ValidArgs: workspace.Layouts(),
	}
	var session string
	sessionFlag(cmd, &session)
	return a.atDesk(cmd, func(ctx context.Context, d *delivery.Request, args []string) error {
		return workspace.Arrange(ctx, d, session, args[0])
	})
}

// paneRow is a pane as the lists print it.
type paneRow struct {
	Pane    string     `json:"pane"`
	Address string     `json:"address"`
	Label   string     `json:"label"`
	Process string     `json:"process"`
	Scope   string     `json:"scope"`
	Agent   string     `json:"agent"`
	State   team.State `json:"state"`
	Width   int        `json:"width"`
	Height  int        `json:"height"`
	Active  bool       `json:"active"`
}

func paneRows(ctx context.Context, d *delivery.Request, panes []workspace.Pane) ([]paneRow, error) {
	rows := []paneRow{}
	for _, p := range panes {
		row := paneRow{Pane: p.ID, Address: plain.Text(p.Address), Label: plain.Text(p.Label), Process: plain.Text(p.Process()), Scope: p.Scope,
			Width: p.Width, Height: p.Height, Active: p.Active}
		if p.Agent != nil {
			agent, err := d.Observe(ctx, p.Agent)
			if err != nil {
				return nil, err
			}
			row.Scope, row.Agent, row.State = agent.Scope, agent.Name, agent.State
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (a *app) printPanes(rows []paneRow, scope string) error {
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Pane\tLabel\tProcess\tAgent\tStatus\tAddress")
	for _, r := range rows {
		if r.Agent != "" && !team.Same(r.Scope, scope) {
			r.Agent = r.Scope + "/" + r.Agent
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", r.Pane, cmp.Or(r.Label, "-"), cmp.Or(r.Process, "-"), cmp.Or(r.Agent, "-"), cmp.Or(r.State, "-"), cmp.Or(r.Address, "-"))
	}
	return table.Flush()
}

func listCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List every pane of the terminal, and its agent", Example: "  handoff list --json", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return a.atDesk(cmd, func(ctx context.Context, d *delivery.Request, _ []string) error {
		board, err := workspace.ListPanes(ctx, d, "")
		if err != nil {
			return err
		}
		rows, err := paneRows(ctx, d, board.All)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.printJSON(rows)
		}
		return a.printPanes(rows, d.Scope)
	})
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
	return a.atDesk(cmd, func(ctx context.Context, d *delivery.Request, args []string) (err error) {
		var p workspace.Pane
		if *target == "" {
			p, err = workspace.OwnPane(ctx, d)
		} else {
			p, err = workspace.FindPane(ctx, d, "", *target)
		}
		if err != nil {
			return err
		}
		return a.labelPane(ctx, p, args[0])
	})
}

func (a *app) labelPane(ctx context.Context, p workspace.Pane, label string) error {
	err := p.SetLabel(ctx, label)
	if err == nil {
		a.print("Pane %s is labelled %s.", p.ID, label)
	}
	return err
}

func relabelCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "relabel", Short: "Put the labels back on the team's panes", Example: "  handoff relabel", Args: cobra.NoArgs}
	var session string
	sessionFlag(cmd, &session)
	return a.atDesk(cmd, func(ctx context.Context, d *delivery.Request, _ []string) error {
		count, err := workspace.Relabel(ctx, d, session)
		if err == nil {
			a.print("Panes relabelled: %d.", count)
		}
		return err
	})
}
