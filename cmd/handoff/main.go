// Command handoff passes work between coding agents and between their sessions.
package main

import (
	"os"

	"handoff/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
