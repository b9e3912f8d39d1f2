// Package compat answers to the command names of the tools that handoff replaces.
package compat

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
)

// A command runs under an old name, and returns its exit code.
type command func(ctx context.Context, name string, args []string) int

func commands() map[string]command {
	return map[string]command{
		"handoff-use":         paneHandoff("<scope>", "use SCOPE", (*pane).use),
		"handoff-scope":       paneHandoff("", "status", (*pane).scope),
		"handoff-claim-impl":  paneHandoff(claimFlags, "claim impl", claimAs("impl")),
		"handoff-claim-audit": paneHandoff(claimFlags, "claim audit", claimAs("audit")),
		"handoff-on":          paneHandoff("", "on", arm(true)),
		"handoff-off":         paneHandoff("", "off", arm(false)),
		"handoff-status":      paneHandoff("", "status", (*pane).status),
		"handoff-targets":     paneHandoff("", "status", (*pane).targets),
		"handoff-halt":        paneHandoff(textArgs, "halt REASON", (*pane).halt),
		"handoff-resume":      paneHandoff("", "resume", (*pane).resume),
		"send-impl":           paneHandoff(textArgs, "send impl", sendTo("impl")),
		"send-audit":          paneHandoff(textArgs, "send audit", sendTo("audit")),
		"pane-msg":            subcommand,
		"pane-inbox-await":    subcommand,
	}
}

// Names lists the old names, each of which is installed as a link to the one binary.
func Names() []string { return slices.Sorted(maps.Keys(commands())) }

// Main runs the old command of this name. It reports false if there is none.
func Main(name string, args []string) (exit int, known bool) {
	if name == "handoff" {
		return 0, false
	}
	run, known := commands()[name]
	if !known {
		return 0, false
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends a command that waits for its input
	return run(ctx, name, args), true
}

// subcommand becomes `handoff NAME ARGS`.
func subcommand(_ context.Context, name string, args []string) int {
	self, err := proc.Self()
	if err == nil {
		err = proc.Exec(self, append([]string{"handoff", name}, args...), os.Environ())
	}
	remark("ERROR: cannot run handoff: %v", err)
	return fault.Internal
}

// paneHandoff makes a command that reports as Pane Handoff's shell functions did. ours is what replaces it.
func paneHandoff(usage, ours string, run func(*pane, context.Context) error) command {
	return func(ctx context.Context, name string, args []string) int {
		p := &pane{args: args, usage: strings.TrimSpace(name + " " + usage)}
		if slices.Equal(args, []string{"--help"}) || slices.Equal(args, []string{"-h"}) {
			fmt.Printf("usage: %s\nSee also: handoff %s\n", p.usage, ours)
			return 0
		}
		err := p.misused(usage == "" && len(args) > 0)
		if err == nil {
			err = p.with(ctx, run)
		}
		if err == nil {
			return 0
		}
		f := fault.Of(err)
		if f.Err != nil {
			remark("ERROR: %s", err)
		}
		if f.Hint != "" {
			remark("  Fix: %s", f.Hint)
		}
		return f.Exit
	}
}

func say(format string, args ...any) {
	fmt.Println("[handoff]", plain.Text(fmt.Sprintf(format, args...)))
}

func remark(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "[handoff]", plain.Text(fmt.Sprintf(format, args...)))
}
