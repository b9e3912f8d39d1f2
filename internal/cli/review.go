package cli

import (
	"github.com/spf13/cobra"

	"handoff/internal/courier"
	"handoff/internal/drop"
	"handoff/internal/spool"
)

func reviewCommands(*app) []*cobra.Command { return nil }

func reviewJobs() []courier.Job { return []courier.Job{drop.Watch} }

func reviewOps() []spool.Handler { return []spool.Handler{linesOp} }
