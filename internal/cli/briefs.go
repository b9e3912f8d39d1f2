package cli

import "github.com/spf13/cobra"

func briefCommands(*app) []*cobra.Command { return nil }
