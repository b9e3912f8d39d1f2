// Command handoff passes work between coding agents and between their sessions.
package main

import (
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/cli"
	"handoff/internal/cli/compat"
	"handoff/internal/cli/hook"
	"handoff/internal/cli/statusline"
	"handoff/internal/client/gemini"
)

func main() {
	exit := run(filepath.Base(os.Args[0]), os.Args[1:])
	// Gemini CLI drops what it has not read soon after a command ends.
	gemini.AwaitReader(os.Stdout, os.Stderr)
	os.Exit(exit)
}

// run picks the program by the name under which it was called, and returns the exit code.
func run(name string, args []string) int {
	if exit, known := compat.Main(name, args); known {
		return exit
	}
	// These two run many times a minute, so they do not pay for the command tree.
	if len(args) > 0 && !slices.Contains(args, "--help") && !slices.Contains(args, "-h") {
		switch {
		case args[0] == "hook" && len(args) > 1:
			return hook.Main(args[1:])
		case args[0] == "statusline":
			return statusline.Main(args[1:])
		}
	}
	return cli.Main(args)
}
