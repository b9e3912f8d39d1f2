// Package terminals lists the terminals that handoff can drive.
package terminals

import (
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
	"handoff/internal/terminal/iterm2"
	"handoff/internal/terminal/tmux"
)

// Here returns the pane that env names, if any. Variables are inherited, so this is a claim and no proof.
func Here(env proc.Env) terminal.Pane {
	// Inside tmux, iTerm2's variable names the pane in which the server happened to start.
	if env.Get("TMUX") != "" {
		return tmux.Here(env)
	}
	return iterm2.Here(env)
}

// Of returns the terminal that holds a pane, or nil. Its programs are sought on env's PATH.
func Of(pane terminal.Pane, env proc.Env) terminal.Terminal {
	switch pane.Terminal {
	case tmux.Name:
		return tmux.Server{Socket: pane.Socket, Env: env}
	case iterm2.Name:
		return iterm2.App{Env: env}
	}
	return nil
}
