package cli

import "github.com/spf13/cobra"

func statusLineCommands(*app) []*cobra.Command { return nil }
