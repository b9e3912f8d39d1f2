package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/cli/statusline"
	"handoff/internal/work/summary"
)

// statusLineCommands serves help and completion. A real call is handled before the command tree is built.
func statusLineCommands(*app) []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "statusline",
		Short: "Print Claude Code's status line",
		Long: "Print one line for the session that Claude Code describes on standard input, no wider than COLUMNS.\n" +
			"The segments are: " + strings.Join(summary.Order(), ", ") + ".",
		Example: `  handoff statusline
  echo "$input" | handoff statusline --segments agent,mail,halt
  handoff statusline --reset`,
		Args: cobra.NoArgs,
	}
	segments := cmd.Flags().String("segments", "", "print only these `names`, parted by commas, in this order")
	cmd.Flags().Bool("reset", false, "drop the arrow to the worktree that was last touched")
	cmd.Run = func(*cobra.Command, []string) { statusline.Main([]string{"--segments", *segments}) }
	return []*cobra.Command{cmd}
}
