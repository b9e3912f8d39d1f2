// Package cli is the command line. A command parses its flags, hands a row of package op to op.Run, and prints the
// result as text or JSON. It has no rules of its own.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
)

// version is set by the release build. The Makefile reads this line.
var version = "0.1.0"

// family makes the commands of one file.
type family = func(*app) []*cobra.Command

// group is one heading of `handoff help all`.
type group struct {
	title    string
	families []family
}

// groups lists every command, in the order of `handoff help all`.
func groups() []group {
	return []group{
		{"Tasks", []family{taskCommands}},
		{"Team", []family{teamCommands, joinCommands, paneCommands, statusCommands, topCommands, costCommands}},
		{"Mail", []family{mailCommands}},
		{"Switches", []family{switchCommands}},
		{"Review loop", []family{reviewCommands}},
		{"Briefs", []family{briefCommands, decisionCommands}},
		{"Succession", []family{successionCommands}},
		{"Lanes", []family{laneCommands}},
		{"Raw panes", []family{bridgeCommands}},
		{"Plumbing", []family{installCommands, plumbingCommands, statusLineCommands, mcpCommands, relayCommands}},
	}
}

// Main runs one command and returns its exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends a command that does not watch its context.
	context.AfterFunc(ctx, stop)
	return newApp().run(ctx, args)
}

// Root returns the command tree, from which the manual is made.
func Root() *cobra.Command { return newRoot(newApp()) }

func (a *app) run(ctx context.Context, args []string) int {
	a.ctx = ctx
	root := newRoot(a)
	root.SetArgs(withListAsText(args))
	cmd, err := root.ExecuteContextC(ctx)
	a.close()
	if err == nil {
		return 0
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) && fault.Of(err).Exit == fault.Internal {
		err = fault.Refuse("interrupted")
	}
	if _, isRefusal := errors.AsType[*fault.Error](err); !isRefusal && !a.parsed {
		err = usageError(cmd, err)
	}
	return a.report(err)
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "handoff",
		Short: "Pass work between coding agents, and between their sessions",
		Long: "Pass work between coding agents, and between their sessions.\n" +
			"With no command, it shows on one screen what needs you, what has landed since you last looked, and what is working.",
		Example:       "  handoff\n  handoff --all",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			// Cobra would check these only after this function. Both complaints are shown.
			missing, conflicting := cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()
			if err := errors.Join(missing, conflicting); err != nil {
				return err
			}
			a.parsed = true
			a.warnOfSettings(cmd)
			return keepToLane(cmd)
		},
		Args: cobra.ArbitraryArgs,
	}
	// Cobra's own version flag would need a template, and with text/template the linker keeps every method of every library.
	showVersion := root.Flags().BoolP("version", "V", false, "print the version")
	digestFlags := addDigestFlags(a, root)
	root.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *showVersion:
			a.print("%s", version)
			return nil
		case len(args) > 0:
			return needsSubcommand(cmd, args)
		}
		return a.showDigest(cmd.Context(), *digestFlags)
	}
	cobra.EnableCommandSorting = false
	for _, g := range groups() {
		root.AddGroup(&cobra.Group{ID: g.title, Title: g.title + ":"})
		for _, commands := range g.families {
			for _, cmd := range commands(a) {
				cmd.GroupID = g.title
				root.AddCommand(cmd)
			}
		}
	}
	addCompletions(a, root)
	addHelp(root)
	return root
}

// needsSubcommand is the RunE of a command that only holds others.
func needsSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		cmd.SetOut(cmd.ErrOrStderr())
		if err := cmd.Help(); err != nil {
			return err
		}
		return fault.Silent(fault.Refused)
	}
	list := "handoff help all"
	if cmd.HasParent() {
		list = cmd.CommandPath() + " --help"
	}
	refusal := fault.Refuse("unknown command %q", args[0]).WithHint("see every command with `%s`", list)
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return refusal.WithHint("did you mean `%s %s`?", cmd.CommandPath(), cmp.Or(plain.Nearest(args[0], near), near[0]))
	}
	return refusal
}

// report prints a failure and picks the exit code.
func (a *app) report(err error) int {
	f := fault.Of(err)
	text := plain.Text(err.Error())
	switch {
	case f.Err == nil: // The command has said all that there is to say.
	case f.Exit == fault.Internal && f.Hint == "":
		a.remark("Unexpected error: %s", text)
	case f.Code != "":
		a.remark("[%s] %s", f.Code, text)
	default:
		a.remark("error: %s", text)
	}
	if f.Hint != "" {
		fmt.Fprintf(a.err, "  Hint: %s\n", plain.Text(f.Hint))
	}
	return f.Exit
}
