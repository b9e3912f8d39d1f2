package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/work/workspace"
)

func bridgeCommands(a *app) []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "bridge",
		Short: "Read panes, type into them, and send mail by pane",
		Long: `Read panes, type into them, and send mail by pane.
A TARGET is a pane's id or session:window.pane, an agent, a label, a title or the program in it.
type and keys are raw: they reach whatever the pane shows, a shell or a dialog included. For tasks, use message or send.

Names are looked up in the team's session, and one that fits several panes is refused. With --guard, type and keys refuse
(E404) unless you have read that pane in the last minute. message, send, inbox and context also work from Codex's sandbox.`,
		Example: `  handoff bridge read audit 20
  handoff bridge type server --guard 'make test' && handoff bridge keys server Enter`,
		Args: cobra.ArbitraryArgs,
		RunE: needsSubcommand,
	}
	cmd.AddCommand(scoped(a,
		bridgeList(a), bridgeRead(a), bridgeType(a), bridgeKeys(a), bridgeMessage(a), bridgeSpawn(a), bridgeName(a),
		bridgeResolve(a), bridgeID(a), bridgeDoctor(a), bridgeSend(a), bridgeInbox(a), bridgeContext(a),
	)...)
	return append([]*cobra.Command{cmd}, scoped(a, listCommand(a), nameCommand(a), relabelCommand(a))...)
}

func bridgeList(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the session's panes, one a line",
		Example: "  handoff bridge list",
		Args:    cobra.NoArgs,
	}
	var session string
	sessionFlag(cmd, &session)
	pretty := cmd.Flags().Bool("pretty", false, "print a table")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	dir := projectDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		panes, err := op.Run(cmd.Context(), a.at(*dir), op.ListPanes, workspace.ListOptions{Session: session, Near: true})
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.printJSON(panes.Rows)
		case *pretty:
			return a.printPanes(panes)
		}
		for _, row := range panes.Rows {
			focus := "idle"
			if row.Active {
				focus = "active"
			}
			a.print("%s | %s | %s | %dx%d | %s", row.Pane, cmp.Or(row.Label, "-"), cmp.Or(row.Process, "-"), row.Width, row.Height, focus)
		}
		return nil
	}
	return cmd
}

// paneVerb completes a verb whose first argument names a pane. run gets the other arguments.
func (a *app) paneVerb(cmd *cobra.Command, run func(ctx context.Context, pane workspace.Target, args []string) error) *cobra.Command {
	var session string
	sessionFlag(cmd, &session)
	dir := projectDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.at(*dir)
		return run(cmd.Context(), workspace.Target{Session: session, Name: args[0]}, args[1:])
	}
	return cmd
}

func bridgeRead(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "read TARGET [LINES]",
		Short:   "Print a pane's last lines (50)",
		Example: "  handoff bridge read audit 20",
		Args:    cobra.RangeArgs(1, 2),
	}
	raw := cmd.Flags().Bool("raw", false, "keep the blanks at the ends of lines and of the screen")
	return a.paneVerb(cmd, func(ctx context.Context, pane workspace.Target, args []string) error {
		lines, err := strconv.ParseUint(cmp.Or(strings.Join(args, ""), "50"), 10, 24)
		if err != nil || lines == 0 {
			id, err := op.Run(ctx, a.here(), op.ResolvePane, pane)
			if err != nil {
				return err
			}
			return fault.Refuse("%q is not a number of lines", args[0]).WithHint("write it like `handoff bridge read %s 20`", id)
		}
		text, err := op.Run(ctx, a.here(), op.ReadPane, op.ReadPaneOptions{Pane: pane, Lines: int(lines), Raw: *raw})
		if err != nil {
			return err
		}
		return a.printText(text)
	})
}

// guardFlag gives a verb that sends raw input the flag --guard.
func guardFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("guard", false, "refuse unless you have read this pane in the last minute")
}

func bridgeType(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "type TARGET TEXT...",
		Short:   "Type text into a pane, with no Enter",
		Example: "  handoff bridge type server --guard 'make test'",
		Args:    cobra.MinimumNArgs(2),
	}
	guard := guardFlag(cmd)
	return a.paneVerb(cmd, func(ctx context.Context, pane workspace.Target, words []string) error {
		_, err := op.Run(ctx, a.here(), op.TypeText, op.RawInput{Pane: pane, Guard: *guard, Text: strings.Join(words, " ")})
		return err
	})
}

func bridgeKeys(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keys TARGET KEY...",
		Short: "Press keys in a pane",
		Long: "Press keys in a pane: enter, escape, tab, space, backspace, delete, up, down, left, right, home, end, pageup, pagedown,\n" +
			"ctrl+X, alt+X, or any name that tmux knows.",
		Example: "  handoff bridge keys server ctrl+c up enter",
		Args:    cobra.MinimumNArgs(2),
	}
	guard := guardFlag(cmd)
	return a.paneVerb(cmd, func(ctx context.Context, pane workspace.Target, keys []string) error {
		_, err := op.Run(ctx, a.here(), op.PressKeys, op.RawInput{Pane: pane, Guard: *guard, Keys: keys})
		return err
	})
}

func bridgeSpawn(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "spawn [NAME=]CLIENT",
		Short:   "Start an agent beside this pane, and print its pane's id",
		Example: "  handoff bridge spawn audit=codex --vertical",
		Args:    cobra.ExactArgs(1),
	}
	var options op.SpawnOptions
	sessionFlag(cmd, &options.Session)
	acceptMailFlag(cmd, &options.AcceptMail)
	dir := cmd.Flags().StringP("dir", "d", ".", "the `directory` that the agent works in")
	cmd.Flags().Bool("horizontal", false, "open it to the right (the default)")
	cmd.Flags().BoolVar(&options.Below, "vertical", false, "open it below")
	cmd.MarkFlagsMutuallyExclusive("horizontal", "vertical")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Member = args[0]
		started, err := op.Run(cmd.Context(), a.at(*dir), op.Spawn, options)
		if err != nil {
			return err
		}
		for _, note := range started.Notes {
			a.remark("%s: %s.", started.Name, note)
		}
		a.print("%s", started.Pane)
		return nil
	}
	return cmd
}

func bridgeName(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "name TARGET LABEL",
		Short:   "Label a pane",
		Example: "  handoff bridge name %3 server",
		Args:    cobra.ExactArgs(2),
	}
	return a.paneVerb(cmd, func(ctx context.Context, pane workspace.Target, args []string) error {
		return a.labelPane(ctx, workspace.LabelOptions{Target: pane, Label: args[0]})
	})
}

func bridgeResolve(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "resolve TARGET",
		Short:   "Print a pane's id",
		Example: "  handoff bridge resolve audit",
		Args:    cobra.ExactArgs(1),
	}
	return a.paneVerb(cmd, func(ctx context.Context, pane workspace.Target, _ []string) error {
		id, err := op.Run(ctx, a.here(), op.ResolvePane, pane)
		if err != nil {
			return err
		}
		a.print("%s", id)
		return nil
	})
}

func bridgeID(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "id",
		Short:   "Print this pane's id and label",
		Example: "  handoff bridge id",
		Args:    cobra.NoArgs,
	}
	dir := projectDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		pane, err := op.Run(cmd.Context(), a.at(*dir), op.OwnPane, op.None{})
		if err != nil {
			return err
		}
		a.print("%s", plain.Text(pane))
		return nil
	}
	return cmd
}

func bridgeDoctor(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check that panes can be listed and read",
		Example: "  handoff bridge doctor",
		Args:    cobra.NoArgs,
	}
	var session string
	sessionFlag(cmd, &session)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	dir := projectDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		findings, err := op.Run(cmd.Context(), a.at(*dir), op.CheckBridge, session)
		if err != nil {
			return err
		}
		if err := a.printBridgeFindings(findings, *asJSON); err != nil {
			return err
		}
		if slices.ContainsFunc(findings, func(f workspace.Finding) bool { return !f.OK }) {
			return fault.Silent(fault.Refused)
		}
		return nil
	}
	return cmd
}

func (a *app) printBridgeFindings(findings []workspace.Finding, asJSON bool) error {
	if asJSON {
		return a.printJSON(findings)
	}
	for _, f := range findings {
		sign := "✗"
		if f.OK {
			sign = "✓"
		}
		a.print("%s %s", sign, plain.Text(f.Text))
	}
	return nil
}
