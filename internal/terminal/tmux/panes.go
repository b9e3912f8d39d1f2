package tmux

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/terminal"
)

// Our marks are user options: unlike a title, no program in the pane can change them.
const (
	scopeOption      = "@handoff_scope"
	labelOption      = "@handoff_label"
	drawnLabelOption = "@handoff_drawn_label" // the label, protected for a border
)

// paneFormat prints what identifies a pane.
const paneFormat = "#{pid}\t#{pane_id}\t#{socket_path}"

// listFormat prints a terminal.PaneInfo. The title comes last, since it may hold tabs.
const listFormat = paneFormat + "\t#{session_name}\t#{window_index}.#{pane_index}\t#{" + scopeOption + "}\t#{" + labelOption + "}" +
	"\t#{pane_width}\t#{pane_height}\t#{pane_active}\t#{?pane_dead,0,#{pane_pid}}\t#{pane_current_command}\t#{pane_title}"

// Panes implements terminal.Terminal.
func (s Server) Panes(ctx context.Context) ([]terminal.PaneInfo, error) {
	out, err := s.Run(ctx, Command{"list-panes", "-a", "-F", listFormat})
	if errors.Is(err, ErrNoServer) || errors.Is(err, terminal.ErrPaneGone) {
		return nil, nil
	}
	return parsePanes(out), err
}

// parsePanes reads the lines of listFormat, and skips any other.
func parsePanes(listing string) []terminal.PaneInfo {
	const fieldCount = 13
	var panes []terminal.PaneInfo
	var p terminal.Pane
	for line := range strings.SplitSeq(listing, "\n") {
		fields := strings.SplitN(line, "\t", fieldCount)
		if len(fields) < fieldCount {
			continue
		}
		if p.Server == "" { // All panes have the same server, so its process is looked up once.
			p = pane(fields[2], fields[0], "")
		}
		p.ID = fields[1]
		panes = append(panes, terminal.PaneInfo{
			Pane: p, Session: fields[3], Address: fields[3] + ":" + fields[4], Scope: fields[5], Label: fields[6],
			Width: atoi(fields[7]), Height: atoi(fields[8]), Active: fields[9] == "1",
			PID: atoi(fields[10]), Command: fields[11], Title: fields[12],
		})
	}
	return panes
}

// Split implements terminal.Terminal.
func (s Server) Split(ctx context.Context, beside terminal.Pane, spec terminal.PaneSpec) (terminal.Pane, error) {
	split := Command{"split-window", "-P", "-F", paneFormat, "-t", beside.ID}
	if !spec.Below {
		split = append(split, "-h")
	}
	var then []Command
	// A later command of the same call can name the new pane only as the one that has the focus.
	if spec.Focus {
		then = labelCommands("", spec.Label)
	} else {
		split = append(split, "-d")
	}
	if spec.Layout != "" {
		split = append(split, "-f")
		then = append(then, Command{"select-layout", "-t", beside.ID, spec.Layout})
	}
	p, err := s.createPane(ctx, append([]Command{withProgram(split, spec)}, then...)...)
	if err != nil || spec.Focus {
		return p, err
	}
	return p, s.Label(ctx, p, spec.Label)
}

// CloseInFavourOf implements terminal.Terminal. tmux gives a closed pane's space to the one before it.
func (s Server) CloseInFavourOf(ctx context.Context, old, replacement terminal.Pane) error {
	_, err := s.Run(ctx, Command{"swap-pane", "-d", "-s", replacement.ID, "-t", old.ID}, Command{"kill-pane", "-t", old.ID})
	return err
}

// Replace ends what runs in a pane, and starts another program there.
func (s Server) Replace(ctx context.Context, p terminal.Pane, spec terminal.PaneSpec) (terminal.Pane, error) {
	_, err := s.Run(ctx, append(labelCommands(p.ID, spec.Label), withProgram(Command{"respawn-pane", "-k", "-t", p.ID}, spec))...)
	return p, err
}

// withProgram adds the environment, directory and program to a command that starts a pane.
func withProgram(start Command, spec terminal.PaneSpec) Command {
	for _, variable := range spec.Env {
		start = append(start, "-e", variable)
	}
	return slices.Concat(start, Command{"-c", escapeFormats(spec.Dir), "--"}, spec.Argv)
}

// createPane runs commands of which the first makes a pane and prints paneFormat.
// It returns the new pane even if a later command fails, so that the caller can close it.
func (s Server) createPane(ctx context.Context, commands ...Command) (terminal.Pane, error) {
	// A call that was cut short could leave a pane that nobody knows of.
	out, err := s.Run(context.WithoutCancel(ctx), commands...)
	first, _, _ := strings.Cut(out, "\n")
	if fields := strings.SplitN(first, "\t", 3); len(fields) == 3 {
		return pane(fields[2], fields[0], fields[1]), err
	}
	if err != nil {
		return terminal.Pane{}, err
	}
	return terminal.Pane{}, errors.New("tmux made no pane: " + out)
}

// labelCommands label a pane. They set its title too, for windows whose borders are the user's own.
func labelCommands(target, text string) []Command {
	return []Command{
		{"set-option", "-p", "-t", target, "--", labelOption, text},
		{"set-option", "-p", "-t", target, "--", drawnLabelOption, escapeStyles(text)},
		{"select-pane", "-t", target, "-T", escapeFormats(breakStyles(text))},
	}
}

// Label implements terminal.Terminal.
func (s Server) Label(ctx context.Context, p terminal.Pane, text string) error {
	_, err := s.Run(ctx, labelCommands(p.ID, text)...)
	return err
}

// Focus implements terminal.Terminal. A person who calls from another session of this server is taken along.
func (s Server) Focus(ctx context.Context, p terminal.Pane) error {
	if _, err := s.Run(ctx, Command{"select-window", "-t", p.ID}, Command{"select-pane", "-t", p.ID}); err != nil {
		return err
	}
	here := Here(s.Env)
	if here.Server != p.Server {
		return nil
	}
	_, err := s.Run(ctx, Command{"if-shell", "-F", "-t", here.ID, "#{session_attached}", "switch-client -t " + safeID(p)})
	return err
}

// safeID returns a pane's id for use inside a command that tmux parses again. It cannot hold anything but a number.
func safeID(p terminal.Pane) string { return "%" + strconv.Itoa(atoi(strings.TrimPrefix(p.ID, "%"))) }

// Close implements terminal.Terminal.
func (s Server) Close(ctx context.Context, p terminal.Pane) error {
	_, err := s.Run(ctx, Command{"kill-pane", "-t", p.ID})
	return err
}

// Read implements terminal.Terminal. Lines that the pane wrapped are joined.
func (s Server) Read(ctx context.Context, p terminal.Pane, history int) (string, error) {
	return s.Run(ctx, Command{"capture-pane", "-p", "-J", "-S", strconv.Itoa(-history), "-t", p.ID})
}

// Type implements terminal.Terminal. A buffer has no limit of size, and reaches this pane alone.
func (s Server) Type(ctx context.Context, p terminal.Pane, text string) error {
	buffer := "handoff-" + rand.Text()
	_, err := s.runWithInput(ctx, text,
		Command{"load-buffer", "-b", buffer, "-"},
		Command{"paste-buffer", "-d", "-r", "-b", buffer, "-t", p.ID})
	return err
}

// Press implements terminal.Terminal.
func (s Server) Press(ctx context.Context, p terminal.Pane, keys ...string) error {
	_, err := s.Run(ctx, append(Command{"send-keys", "-t", p.ID, "--"}, keys...))
	return err
}
