package cli

import "github.com/spf13/cobra"

func paneCommands(*app) []*cobra.Command { return nil }
