package cli

import (
	"github.com/spf13/cobra"

	"handoff/internal/courier"
)

func relayCommands(*app) []*cobra.Command { return nil }

func relayJobs() []courier.Job { return nil }
