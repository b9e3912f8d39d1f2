package cli

import "github.com/spf13/cobra"

func installCommands(*app) []*cobra.Command { return nil }
