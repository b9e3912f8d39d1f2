package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/work/workspace"
)

func bridgeCommands(a *app) []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "bridge",
		Short: "Read panes, type into them, and send mail by pane",
		Long: `Read panes, type into them, and send mail by pane.
A TARGET is a pane's id or session:window.pane, an agent, a label, a title or the program in it.
type and keys are raw: they reach whatever the pane shows, a shell or a dialog included. For tasks, use message or send.`,
		Example: `  handoff bridge read audit 20
  handoff bridge type server --guard 'make test' && handoff bridge keys server Enter`,
		Args: cobra.ArbitraryArgs,
		RunE: needsSubcommand,
	}
	cmd.AddCommand(scoped(a, bridgeList(a), bridgeRead(a), bridgeType(a), bridgeKeys(a), bridgeMessage(a), bridgeSpawn(a), bridgeName(a), bridgeResolve(a),
		bridgeID(a), bridgeDoctor(a), bridgeSend(a), bridgeInbox(a), bridgeContext(a))...)
	return append([]*cobra.Command{cmd}, scoped(a, listCommand(a), nameCommand(a), relabelCommand(a))...)
}

func bridgeList(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the session's panes, one a line", Example: "  handoff bridge list", Args: cobra.NoArgs}
	var session string
	sessionFlag(cmd, &session)
	pretty := cmd.Flags().Bool("pretty", false, "print a table")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return a.atDesk(cmd, func(ctx context.Context, d *delivery.Request, _ []string) error {
		board, err := workspace.ListPanes(ctx, d, session)
		if err != nil {
			return err
		}
		if len(board.Near) == 0 {
			board.Near = board.All
		}
		rows, err := paneRows(ctx, d, board.Near)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.printJSON(rows)
		case *pretty:
			return a.printPanes(rows, d.Scope)
		}
		for _, r := range rows {
			a.print("%s | %s | %s | %dx%d | %s", r.Pane, cmp.Or(r.Label, "-"), cmp.Or(r.Process, "-"), r.Width, r.Height, map[bool]string{true: "active", false: "idle"}[r.Active])
		}
		return nil
	})
}

func bridgeRead(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "read TARGET [LINES]", Short: "Print a pane's last lines (50)", Example: "  handoff bridge read audit 20", Args: cobra.RangeArgs(1, 2)}
	raw := cmd.Flags().Bool("raw", false, "keep the blanks at the ends of lines and of the screen")
	return a.atPane(cmd, func(ctx context.Context, p workspace.Pane, args []string) error {
		count, err := strconv.ParseUint(cmp.Or(strings.Join(args, ""), "50"), 10, 24)
		if err != nil || count == 0 {
			return fault.Refuse("%q is not a number of lines", args[0]).WithHint("write it like `handoff bridge read %s 20`", p.ID)
		}
		text, err := p.Read(ctx, int(count), *raw)
		if err != nil {
			return err
		}
		return a.printText(text)
	})
}

// guarded completes a command that sends raw keys.
func (a *app) guarded(cmd *cobra.Command, send func(ctx context.Context, p workspace.Pane, args []string) error) *cobra.Command {
	guard := cmd.Flags().Bool("guard", false, "refuse unless you have read this pane in the last minute")
	cmd.Args = cobra.MinimumNArgs(2)
	return a.atPane(cmd, func(ctx context.Context, p workspace.Pane, args []string) error {
		if *guard {
			if err := p.CheckRecentlyRead(); err != nil {
				return err
			}
		}
		return send(ctx, p, args)
	})
}

func bridgeType(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "type TARGET TEXT...", Short: "Type text into a pane, with no Enter", Example: "  handoff bridge type server --guard 'make test'"}
	return a.guarded(cmd, func(ctx context.Context, p workspace.Pane, args []string) error {
		return p.Type(ctx, strings.Join(args, " "))
	})
}

func bridgeKeys(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "keys TARGET KEY...",
		Short:   "Press keys in a pane",
		Long:    "Press keys in a pane: enter, escape, tab, space, backspace, delete, up, down, left, right, home, end, pageup, pagedown,\nctrl+X, alt+X, or any name that tmux knows.",
		Example: "  handoff bridge keys server ctrl+c up enter",
	}
	return a.guarded(cmd, func(ctx context.Context, p workspace.Pane, args []string) error { return p.Press(ctx, args) })
}

func bridgeSpawn(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "spawn [NAME=]CLIENT", Short: "Start an agent beside this pane, and print its pane's id", Example: "  handoff bridge spawn audit=codex --vertical", Args: cobra.ExactArgs(1),
	}
	var session string
	var accept bool
	sessionFlag(cmd, &session)
	acceptMailFlag(cmd, &accept)
	dir := cmd.Flags().StringP("dir", "d", ".", "the `directory` that the agent works in")
	cmd.Flags().Bool("horizontal", false, "open it to the right (the default)")
	below := cmd.Flags().Bool("vertical", false, "open it below")
	cmd.MarkFlagsMutuallyExclusive("horizontal", "vertical")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		members, err := workspace.ParseMembers(args, files.Real(*dir), accept)
		if err != nil {
			return err
		}
		d, err := a.desk(*dir)
		if err != nil {
			return err
		}
		pane, notes, err := workspace.Spawn(cmd.Context(), d, members[0], session, *below)
		if err != nil {
			return err
		}
		for _, note := range notes {
			a.remark("%s: %s.", members[0].Name, note)
		}
		a.print("%s", pane.ID)
		return nil
	}
	return cmd
}

func bridgeName(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "name TARGET LABEL", Short: "Label a pane", Example: "  handoff bridge name %3 server", Args: cobra.ExactArgs(2)}
	return a.atPane(cmd, func(ctx context.Context, p workspace.Pane, args []string) error { return a.labelPane(ctx, p, args[0]) })
}

func bridgeResolve(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "resolve TARGET", Short: "Print a pane's id", Example: "  handoff bridge resolve audit", Args: cobra.ExactArgs(1)}
	return a.atPane(cmd, func(_ context.Context, p workspace.Pane, _ []string) error {
		a.print("%s", p.ID)
		return nil
	})
}

func bridgeID(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "id", Short: "Print this pane's id and label", Example: "  handoff bridge id", Args: cobra.NoArgs}
	return a.atDesk(cmd, func(ctx context.Context, d *delivery.Request, _ []string) error {
		p, err := workspace.OwnPane(ctx, d)
		if err == nil {
			a.print("%s", plain.Text(p.String()))
		}
		return err
	})
}

func bridgeDoctor(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Check that panes can be listed and read", Example: "  handoff bridge doctor", Args: cobra.NoArgs}
	var session string
	sessionFlag(cmd, &session)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return a.atDesk(cmd, func(ctx context.Context, d *delivery.Request, _ []string) (err error) {
		checks := workspace.CheckBridge(ctx, d, session)
		for _, c := range checks {
			if !*asJSON {
				a.print("%s %s", map[bool]string{true: "✓", false: "✗"}[c.OK], plain.Text(c.Text))
			}
			if !c.OK {
				err = fault.Silent(fault.Refused)
			}
		}
		if *asJSON {
			return cmp.Or(a.printJSON(checks), err)
		}
		return err
	})
}
