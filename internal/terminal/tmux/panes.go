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

const paneFormat = "#{pid}\t#{pane_id}\t#{socket_path}"

// Panes implements terminal.Terminal.
func (s Server) Panes(ctx context.Context) ([]terminal.PaneInfo, error) {
	fields := []string{paneFormat, "#{session_name}", "#{window_index}.#{pane_index}", "#{" + scopeOption + "}", "#{" + labelOption + "}",
		"#{pane_width}", "#{pane_height}", "#{pane_active}", "#{pane_current_command}", "#{pane_title}"}
	out, err := s.Run(ctx, Command{"list-panes", "-a", "-F", strings.Join(fields, "\t")})
	if errors.Is(err, ErrNoServer) || errors.Is(err, terminal.ErrPaneGone) {
		return nil, nil
	}
	var panes []terminal.PaneInfo
	var p terminal.Pane
	for line := range strings.SplitSeq(out, "\n") {
		f := strings.SplitN(line, "\t", 12)
		if len(f) < 12 {
			continue
		}
		if p.Server == "" {
			p = pane(f[2], f[0], "")
		}
		p.ID = f[1]
		panes = append(panes, terminal.PaneInfo{Pane: p, Session: f[3], Address: f[3] + ":" + f[4], Scope: f[5], Label: f[6],
			Width: number(f[7]), Height: number(f[8]), Active: f[9] == "1", Command: f[10], Title: f[11]})
	}
	return panes, err
}

// Split implements terminal.Terminal.
func (s Server) Split(ctx context.Context, beside terminal.Pane, spawn terminal.PaneSpec) (terminal.Pane, error) {
	split := Command{"split-window", "-P", "-F", paneFormat, "-t", beside.ID}
	if !spawn.Below {
		split = append(split, "-h")
	}
	var then []Command
	// A later command of the same call can name the new pane only as the one that has the focus.
	if spawn.Focus {
		then = label("", spawn.Label)
	} else {
		split = append(split, "-d")
	}
	if spawn.Layout != "" {
		split, then = append(split, "-f"), append(then, Command{"select-layout", "-t", beside.ID, spawn.Layout})
	}
	p, err := s.spawn(ctx, append([]Command{run(split, spawn)}, then...)...)
	if err == nil && !spawn.Focus {
		err = s.Label(ctx, p, spawn.Label)
	}
	return p, err
}

// CloseInFavourOf implements terminal.Terminal. tmux gives a closed pane's space to the one before it.
func (s Server) CloseInFavourOf(ctx context.Context, old, heir terminal.Pane) error {
	_, err := s.Run(ctx, Command{"swap-pane", "-d", "-s", heir.ID, "-t", old.ID}, Command{"kill-pane", "-t", old.ID})
	return err
}

// Replace ends what runs in a pane, and starts another program there.
func (s Server) Replace(ctx context.Context, p terminal.Pane, spawn terminal.PaneSpec) (terminal.Pane, error) {
	_, err := s.Run(ctx, append(label(p.ID, spawn.Label), run(Command{"respawn-pane", "-k", "-t", p.ID}, spawn))...)
	return p, err
}

// run completes a command that starts a program.
func run(start Command, spawn terminal.PaneSpec) Command {
	for _, variable := range spawn.Env {
		start = append(start, "-e", variable)
	}
	return slices.Concat(start, Command{"-c", unexpanded(spawn.Dir), "--"}, spawn.Argv)
}

// spawn returns the new pane even if a later command fails, so that the caller can take it back.
func (s Server) spawn(ctx context.Context, commands ...Command) (terminal.Pane, error) {
	// A call that was cut short could leave a pane that nobody knows of.
	out, err := s.Run(context.WithoutCancel(ctx), commands...)
	first, _, _ := strings.Cut(out, "\n")
	if f := strings.SplitN(first, "\t", 3); len(f) == 3 {
		return pane(f[2], f[0], f[1]), err
	}
	if err == nil {
		err = errors.New("tmux made no pane: " + out)
	}
	return terminal.Pane{}, err
}

// label sets the title too, for windows whose borders are the user's own.
func label(target, text string) []Command {
	return []Command{
		{"set-option", "-p", "-t", target, "--", labelOption, text},
		{"set-option", "-p", "-t", target, "--", drawnLabelOption, drawn(text)},
		{"select-pane", "-t", target, "-T", unexpanded(unstyled(text))},
	}
}

// Label implements terminal.Terminal.
func (s Server) Label(ctx context.Context, p terminal.Pane, text string) error {
	_, err := s.Run(ctx, label(p.ID, text)...)
	return err
}

// Focus implements terminal.Terminal. A person who calls from another session of this server is taken along.
func (s Server) Focus(ctx context.Context, p terminal.Pane) error {
	_, err := s.Run(ctx, Command{"select-window", "-t", p.ID}, Command{"select-pane", "-t", p.ID})
	if here := Here(s.Env); err == nil && here.Server == p.Server {
		_, err = s.Run(ctx, Command{"if-shell", "-F", "-t", here.ID, "#{session_attached}", "switch-client -t %" + strconv.Itoa(number(p.ID[1:]))})
	}
	return err
}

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
	_, err := s.feed(ctx, text, Command{"load-buffer", "-b", buffer, "-"}, Command{"paste-buffer", "-d", "-r", "-b", buffer, "-t", p.ID})
	return err
}

// Press implements terminal.Terminal.
func (s Server) Press(ctx context.Context, p terminal.Pane, keys ...string) error {
	_, err := s.Run(ctx, append(Command{"send-keys", "-t", p.ID, "--"}, keys...))
	return err
}
