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
			"The segments are: " + strings.Join(summary.Order(), ", ") + `.

The line starts no process, takes no git lock and does not wait for the store; only with a reftable does it ask git for the
branch. If the folder ~/.claude/models exists, each session's model id is kept there in SESSION.txt.

In Claude Code and Codex, a successful 'gh issue edit N --add-label "in progress"' marks the issue on the worktree.
--remove-label and "gh issue close" clear the mark. An edit, cd or "git -C" in another worktree sets the arrow, and one in
the session's own clears it. Subagents, numbers in variables, and commands over 64 KiB or 1,000 brackets are not followed.`,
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
