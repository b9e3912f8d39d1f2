package cli

import (
	"github.com/spf13/cobra"

	"handoff/internal/spool"
)

func laneCommands(*app) []*cobra.Command { return nil }

func laneOps() []spool.Handler { return nil }
