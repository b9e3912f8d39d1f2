package cli

import "github.com/spf13/cobra"

func decisionCommands(*app) []*cobra.Command { return nil }
