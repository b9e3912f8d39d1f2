package tmux

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"golang.org/x/term"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
)

// Session is a session to be made.
type Session struct {
	Name          string
	Window        string // its window's number, if people address its panes as NAME:WINDOW.N
	Width, Height int
}

// NewSession starts the server if need be and makes a session with one pane, whose Env and Scope are those of all
// its panes. Every option that it sets is that session's own.
func (s Server) NewSession(ctx context.Context, session Session, first terminal.PaneSpec) (terminal.Pane, error) {
	target := "=" + session.Name + ":"
	commands := []Command{
		withProgram(Command{"new-session", "-d", "-P", "-F", paneFormat, "-s", session.Name, "-n", first.Scope,
			"-x", strconv.Itoa(session.Width), "-y", strconv.Itoa(session.Height)}, first),
		{"set-option", "-t", target, "destroy-unattached", "off"},
		// tmux 3.2 makes a detached window 80 by 23 whatever it is told. Resizing fixes the size, so that is undone.
		{"resize-window", "-t", target, "-x", strconv.Itoa(session.Width), "-y", strconv.Itoa(session.Height)},
		{"set-option", "-wu", "-t", target, "window-size"},
		{"set-option", "-t", target, scopeOption, first.Scope},
		// By default the status line cuts the session's name after nine letters, and runs it into the first window's.
		{"set-option", "-F", "-t", target, "status-left-length", "#{?#{==:#{status-left-length},10},40,#{status-left-length}}"},
		{"set-option", "-w", "-t", target, "synchronize-panes", "off"},
		{"set-option", "-w", "-t", target, "remain-on-exit", "off"},
	}
	commands = slices.Concat(commands, borderCommands(target), labelCommands(target, first.Label))
	if session.Window != "" {
		window := strconv.Itoa(atoi(session.Window))
		commands = append(commands,
			Command{"set-option", "-t", target, "renumber-windows", "off"},
			Command{"set-option", "-w", "-t", target, "pane-base-index", "1"},
			Command{"rename-window", "-t", target, "w" + window},
			// tmux refuses to move a window to where it is, so it goes by way of a number that it cannot have.
			Command{"move-window", "-s", target, "-t", target + "99999"},
			Command{"move-window", "-s", target, "-t", target + window})
	}
	return s.createPane(ctx, commands...)
}

func borderCommands(target string) []Command {
	return []Command{
		{"set-option", "-w", "-t", target, "pane-border-status", "top"},
		{"set-option", "-w", "-t", target, "pane-border-format", borderFormat},
	}
}

// ShowLabels puts the labels back on the borders of a pane's window.
func (s Server) ShowLabels(ctx context.Context, p terminal.Pane) error {
	_, err := s.Run(ctx, borderCommands(p.ID)...)
	return err
}

// Arrange gives a pane's window one of tmux's layouts.
func (s Server) Arrange(ctx context.Context, p terminal.Pane, layout string) error {
	_, err := s.Run(ctx, Command{"select-layout", "-t", p.ID, layout})
	return err
}

// Attach shows a session on this terminal. Inside tmux it switches to it; outside, this process becomes the tmux client.
// A note stands on the status line for a few seconds only, since tmux draws no pane meanwhile.
func (s Server) Attach(ctx context.Context, name, note string) error {
	var then []Command
	if note != "" {
		then = append(then, Command{"display-message", "-d", "5000", "--", escapeMessage(note)})
	}
	here := Here(s.Env)
	sameServer := s.Socket == "" || s.Socket == here.Socket
	if here.ID != "" && sameServer {
		_, err := s.Run(ctx, append([]Command{{"switch-client", "-t", "=" + name}}, then...)...)
		return err
	}
	path, err := s.Program()
	if err != nil {
		return err
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return fault.Refuse("there is no terminal in which to show the session %s", name).WithHint("run this in a terminal")
	}
	return proc.Exec(path, append([]string{"tmux"}, s.attachArgs(name, then...)...), s.Env.Without("TMUX"))
}

// Watch shows a session on this terminal, and returns when the person leaves it or it ends.
func (s Server) Watch(name string) error {
	path, err := s.Program()
	if err != nil {
		return err
	}
	cmd := exec.Command(path, s.attachArgs(name)...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.Env.Without("TMUX"), os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

func (s Server) attachArgs(name string, then ...Command) []string {
	return s.args(append([]Command{{"attach-session", "-t", "=" + name}}, then...))
}
