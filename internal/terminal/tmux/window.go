package tmux

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"handoff/internal/terminal"
)

// NewWindow adds a window with one pane to a session, which need not be ours. Only that window is marked with the scope,
// and the session's focus stays where it is.
func (s Server) NewWindow(ctx context.Context, session string, first terminal.PaneSpec) (terminal.Pane, error) {
	newWindow := Command{"new-window", "-d", "-P", "-F", paneFormat, "-t", "=" + session + ":", "-n", cmp.Or(first.Window, first.Scope)}
	p, err := s.createPane(ctx, withProgram(newWindow, first))
	if err != nil {
		return p, err
	}
	options := []Command{
		{"set-option", "-w", "-t", p.ID, scopeOption, first.Scope},
		{"set-option", "-w", "-t", p.ID, "synchronize-panes", "off"},
		{"set-option", "-w", "-t", p.ID, "remain-on-exit", "off"},
	}
	_, err = s.Run(ctx, slices.Concat(options, borderCommands(p.ID), labelCommands(p.ID, first.Label))...)
	return p, err
}

// CloseAll ends the panes, in every session that shows them, and then the named session unless the name is empty.
// It is one call, so it goes on when the caller's own pane has closed. Our keys go with our last pane.
func (s Server) CloseAll(ctx context.Context, panes []terminal.Pane, session string) error {
	keysErr := s.releaseKeys(ctx, panes, session)
	var commands []Command
	for _, p := range panes {
		commands = append(commands, Command{"kill-pane", "-t", p.ID})
	}
	if session != "" {
		commands = append(commands, Command{"kill-session", "-t", "=" + session})
	}
	_, err := s.Run(ctx, commands...)
	return errors.Join(err, keysErr)
}
