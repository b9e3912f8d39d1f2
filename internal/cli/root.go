// Package cli is the command line: flags in, text or JSON out, and no rules of its own.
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

// version is set by the release build.
var version = "0.1.0"

// group is one heading of the help page.
type group struct {
	title    string
	commands []func(*app) []*cobra.Command
}

func groups() []group {
	return []group{
		{"Team", []func(*app) []*cobra.Command{teamCommands, joinCommands, paneCommands, statusCommands, topCommands}},
		{"Mail", []func(*app) []*cobra.Command{mailCommands}},
		{"Switches", []func(*app) []*cobra.Command{switchCommands}},
		{"Review loop", []func(*app) []*cobra.Command{reviewCommands}},
		{"Briefs", []func(*app) []*cobra.Command{briefCommands, decisionCommands}},
		{"Succession", []func(*app) []*cobra.Command{successionCommands}},
		{"Lanes", []func(*app) []*cobra.Command{laneCommands}},
		{"Raw panes", []func(*app) []*cobra.Command{bridgeCommands}},
		{"Plumbing", []func(*app) []*cobra.Command{installCommands, plumbingCommands, statusLineCommands, mcpCommands, relayCommands}},
	}
}

// Main runs one command and returns its exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends a command that does not watch its context.
	context.AfterFunc(ctx, stop)
	a := &app{in: os.Stdin, out: os.Stdout, err: os.Stderr}
	root := newRoot(a)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if a.entry != nil {
		a.entry.Close()
	}
	if err == nil {
		return 0
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) && fault.Of(err).Exit == fault.Internal {
		err = fault.Refuse("interrupted")
	}
	if _, refusal := errors.AsType[*fault.Error](err); !refusal && !a.parsed {
		hint := "run `" + cmd.CommandPath() + " --help`"
		if cmd.Use != cmd.Name() {
			hint += "; the usage is `" + cmd.Parent().CommandPath() + " " + cmd.Use + "`"
		}
		err = fault.Refuse("%w", err).WithHint("%s", hint)
	}
	return a.report(err)
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:           "handoff",
		Short:         "Pass work between coding agents, and between their sessions",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			if a.parsed = err == nil; !a.parsed {
				return err
			}
			a.warnOfSettings(cmd)
			return a.keepToLane(cmd)
		},
		Args: cobra.ArbitraryArgs,
	}
	// Cobra's own version flag would need a template, and with text/template the linker keeps every method of every library.
	showVersion := root.Flags().BoolP("version", "V", false, "print the version")
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if !*showVersion {
			return needsSubcommand(cmd, args)
		}
		a.print("%s", version)
		return nil
	}
	cobra.EnableCommandSorting = false
	for _, g := range groups() {
		root.AddGroup(&cobra.Group{ID: g.title, Title: g.title + ":"})
		for _, commands := range g.commands {
			for _, cmd := range commands(a) {
				cmd.GroupID = g.title
				root.AddCommand(cmd)
			}
		}
	}
	complete(a, root)
	return root
}

// needsSubcommand is the RunE of a command that only holds others.
func needsSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		cmd.SetOut(cmd.ErrOrStderr())
		return errors.Join(cmd.Help(), fault.Silent(fault.Refused))
	}
	refusal := fault.Refuse("unknown command %q", args[0]).WithHint("see them all with `%s --help`", cmd.CommandPath())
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
	case f.Err == nil:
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
