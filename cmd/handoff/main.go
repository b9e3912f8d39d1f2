// Command handoff passes work between coding agents and between their sessions.
package main

import (
	"os"

	"handoff/internal/cli"
	"handoff/internal/hook"
)

func main() {
	// A hook runs after every tool call, so it does not pay for the command tree.
	if len(os.Args) > 2 && os.Args[1] == "hook" && os.Args[2] != "--help" && os.Args[2] != "-h" {
		os.Exit(hook.Main(os.Args[2:]))
	}
	os.Exit(cli.Main(os.Args[1:]))
}
