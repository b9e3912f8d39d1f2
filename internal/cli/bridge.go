package cli

import "github.com/spf13/cobra"

func bridgeCommands(*app) []*cobra.Command { return nil }
