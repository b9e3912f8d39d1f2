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
A client starts this command. "handoff setup" registers it with those that it knows.

The caller is looked up at every call, and no argument sets the sender. A session without a name sends as user and takes
no mail. Fetched mail counts as read once the result is written. For a wait of over a minute, raise your client's tool timeout.

In a client that handoff does not know, claim names the server's process, and the agent gets its mail by calling inbox.
Pass HANDOFF_HOME on to the server if you have set it.`,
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
