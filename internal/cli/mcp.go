package cli

import "github.com/spf13/cobra"

func mcpCommands(*app) []*cobra.Command { return nil }
