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
func Styled(style, text string) string { return "#[" + style + "]" + drawn(text) + "#[default]" }

// ShowFacts puts Styled text on the borders of those panes that are in a session of ours.
func (s Server) ShowFacts(ctx context.Context, facts map[terminal.Pane]string) error {
	panes, err := s.Panes(ctx)
	var commands []Command
	for _, p := range panes {
		if text, ok := facts[p.Pane]; ok && p.Scope != "" {
			commands = append(commands, Command{"set-option", "-p", "-t", p.ID, factsOption, text})
		}
	}
	const mostAtOnce = 8 // tmux takes about 16 kB in one call
	for some := range slices.Chunk(commands, mostAtOnce) {
		if _, failure := s.Run(ctx, some...); failure != nil {
			err = failure
		}
	}
	return err
}

// ShowMessage shows a line, for some seconds, to everyone who is attached to the server, and reports whether anyone is.
func (s Server) ShowMessage(ctx context.Context, line string) bool {
	out, _ := s.Run(ctx, Command{"list-clients", "-F", "#{client_name}"})
	told := false
	for _, name := range strings.Fields(out) {
		_, err := s.Run(ctx, Command{"display-message", "-c", name, "-d", "8000", "--", message(line)})
		told = told || err == nil
	}
	if !told && out != "" { // tmux 3.2 refuses -c. Without it, the terminal that was used last is told.
		_, err := s.Run(ctx, Command{"display-message", "-d", "8000", "--", message(line)})
		return err == nil
	}
	return told
}
