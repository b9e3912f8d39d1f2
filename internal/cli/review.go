package cli

import (
	"github.com/spf13/cobra"

	"handoff/internal/courier"
	"handoff/internal/spool"
)

func reviewCommands(*app) []*cobra.Command { return nil }

func reviewJobs() []courier.Job { return nil }

func reviewOps() []spool.Handler { return nil }
