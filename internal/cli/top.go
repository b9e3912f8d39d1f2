package cli

import (
	"github.com/spf13/cobra"

	"handoff/internal/courier"
)

func topCommands(*app) []*cobra.Command { return nil }

func sightJobs() []courier.Job { return nil }
