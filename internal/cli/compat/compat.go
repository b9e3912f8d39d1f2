// Package compat answers to the command names of the tools that handoff replaces, with their arguments and their output.
package compat

import (
	"context"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
)

// A command runs under an old name, and returns its exit code.
type command func(ctx context.Context, name string, args []string) int

func commands() map[string]command {
	return map[string]command{
		"handoff-use":         paneHandoff("<scope>", "use SCOPE", useScope),
		"handoff-scope":       paneHandoff(noArgs, "status", showScope),
		"handoff-claim-impl":  paneHandoff(claimArgs, "claim impl", claimAs("impl")),
		"handoff-claim-audit": paneHandoff(claimArgs, "claim audit", claimAs("audit")),
		"handoff-on":          paneHandoff(noArgs, "on", arm(true)),
		"handoff-off":         paneHandoff(noArgs, "off", arm(false)),
		"handoff-status":      paneHandoff(noArgs, "status", showArmed),
		"handoff-targets":     paneHandoff(noArgs, "status", showTargets),
		"handoff-halt":        paneHandoff(textArgs, "halt REASON", halt),
		"handoff-resume":      paneHandoff(noArgs, "resume", resume),
		"send-impl":           paneHandoff(textArgs, "send impl", sendTo("impl")),
		"send-audit":          paneHandoff(textArgs, "send audit", sendTo("audit")),
		"pane-msg":            execSubcommand,
		"pane-inbox-await":    execSubcommand,
	}
}

// Names lists the old names, each of which is installed as a link to the one binary.
func Names() []string { return slices.Sorted(maps.Keys(commands())) }

// Main runs the old command of this name. It reports false if there is none.
func Main(name string, args []string) (exit int, known bool) {
	if name == "handoff" {
		return 0, false
	}
	if _, known := commands()[name]; !known {
		return 0, false
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends a command that waits for its input.
	return Run(ctx, name, args), true
}

// Run runs the old command of this name, which is one of Names, and returns its exit code.
func Run(ctx context.Context, name string, args []string) int {
	return commands()[name](ctx, name, args)
}

// execSubcommand replaces this process with `handoff NAME ARGS`, and so returns only if that fails.
func execSubcommand(_ context.Context, name string, args []string) int {
	remark("ERROR: cannot run handoff: %v", execSelf(append([]string{"handoff", name}, args...)))
	return fault.Internal
}

func execSelf(argv []string) error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	return proc.Exec(self, argv, os.Environ())
}
