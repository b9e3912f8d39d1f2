package cli

import (
	"github.com/spf13/cobra"

	"handoff/internal/spool"
)

func successionCommands(*app) []*cobra.Command { return nil }

func successionOps() []spool.Handler { return nil }
