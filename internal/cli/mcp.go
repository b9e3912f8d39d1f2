package cli

import (
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"handoff/internal/cli/mcp"
)

func mcpCommands(a *app) []*cobra.Command {
	return scoped(a, &cobra.Command{
		Use:   "mcp",
		Short: "Serve mail, decisions, briefs and hand-backs as MCP tools",
		Long: `Serve mail, status, decisions, briefs and hand-backs as MCP tools, on standard input and output.
A client starts this command. "handoff setup" registers it with those that it knows.`,
		Example: "  claude mcp add handoff -- handoff mcp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if isTerminal(a.in) {
				a.remark("Waiting for an MCP client on standard input; Ctrl-C ends it. `handoff setup` registers this server.")
			}
			signal.Ignore(syscall.SIGPIPE) // Mail that could not be written is then queued again.
			return mcp.Serve(cmd.Context(), a.in, a.out, mcp.Options{Version: version, Scope: a.scope})
		},
	})
}
