// Package terminals lists the terminals that handoff can drive.
package terminals

import (
	"handoff/internal/proc"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
)

// Here returns the pane that env names, if any. Variables are inherited, so this is a claim and no proof.
func Here(env proc.Env) terminal.Pane { return tmux.Here(env) }

// Of returns the terminal that holds a pane, or nil. Its programs are sought on env's PATH.
func Of(pane terminal.Pane, env proc.Env) terminal.Terminal {
	if pane.Terminal == tmux.Name {
		return tmux.Server{Socket: pane.Socket, Env: env}
	}
	return nil
}
