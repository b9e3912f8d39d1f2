package tmux

import (
	"context"
	"slices"
	"strings"

	"handoff/internal/terminal"
)

const factsOption = "@handoff_facts"

// borderFormat shows each pane's label and its facts. An option's value is not expanded again, so nothing in it can run,
// but styles in it are obeyed.
const borderFormat = " #{?pane_active,#[bold],}#{" + drawnLabelOption + "}#[default] #{?" + factsOption + ",#{" + factsOption + "} ,}"

// Styled returns text that a border draws as it is, in a style.
func Styled(style, text string) string { return "#[" + style + "]" + escapeStyles(text) + "#[default]" }

// ShowFacts puts Styled text on the borders of those panes that are in a session of ours.
func (s Server) ShowFacts(ctx context.Context, facts map[terminal.Pane]string) error {
	panes, err := s.Panes(ctx)
	if err != nil {
		return err
	}
	var commands []Command
	for _, p := range panes {
		if text, ok := facts[p.Pane]; ok && p.Scope != "" {
			commands = append(commands, Command{"set-option", "-p", "-t", p.ID, factsOption, text})
		}
	}
	const commandsPerCall = 8 // tmux takes about 16 kB in one call.
	// A pane that has just closed fails its own call, and the other calls are still made.
	var lastFailure error
	for chunk := range slices.Chunk(commands, commandsPerCall) {
		if _, err := s.Run(ctx, chunk...); err != nil {
			lastFailure = err
		}
	}
	return lastFailure
}

// ShowMessage shows a line, for some seconds, to everyone who is attached to the server, and reports whether anyone is.
func (s Server) ShowMessage(ctx context.Context, line string) bool {
	clients, err := s.Run(ctx, Command{"list-clients", "-F", "#{client_name}"})
	if err != nil || clients == "" {
		return false
	}
	shown := false
	for _, name := range strings.Fields(clients) {
		if _, err := s.Run(ctx, Command{"display-message", "-c", name, "-d", "8000", "--", escapeMessage(line)}); err == nil {
			shown = true
		}
	}
	if shown {
		return true
	}
	// tmux 3.2 refuses -c. Without it, the message goes to the terminal that was used last.
	_, err = s.Run(ctx, Command{"display-message", "-d", "8000", "--", escapeMessage(line)})
	return err == nil
}
