package codex

import "handoff/internal/client"

// sandbox grants the agent its spool.
func sandbox(l client.Launch, command *client.Command) error {
	command.Args = append(command.Args, "--add-dir", l.Spool)
	return nil
}
