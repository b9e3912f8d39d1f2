package tmux

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/proc"
	"handoff/internal/terminal"
)

// Our marks are user options: unlike a title, no program in the pane can change them.
const (
	scopeOption = "@handoff_scope"
	labelOption = "@handoff_label"
)

// Listed is a pane and where it sits.
type Listed struct {
	terminal.Pane
	Session string
	Scope   string // the scope that its session was made for, or ""
	Label   string
}

// Spawn is a program for a new pane. No shell reads Argv.
type Spawn struct {
	Label string
	Dir   string
	Argv  []string
}

// Session is a session to be made.
type Session struct {
	Name, Scope   string
	Env           []string // for every pane in it
	Width, Height int
}

const paneFormat = "#{pid}\t#{pane_id}\t#{socket_path}"

func parsePane(line string) (terminal.Pane, bool) {
	f := strings.SplitN(line, "\t", 3)
	if len(f) < 3 {
		return terminal.Pane{}, false
	}
	return pane(f[2], f[0], f[1]), true
}

// Panes lists every pane of the server; with no server there are none.
func (s Server) Panes(ctx context.Context) ([]Listed, error) {
	out, err := s.Run(ctx, Command{"list-panes", "-a", "-F", "#{session_name}\t#{" + scopeOption + "}\t#{" + labelOption + "}\t" + paneFormat})
	if errors.Is(err, ErrNoServer) || errors.Is(err, terminal.ErrPaneGone) {
		return nil, nil
	}
	var panes []Listed
	for line := range strings.SplitSeq(out, "\n") {
		if f := strings.SplitN(line, "\t", 4); len(f) == 4 {
			if p, ok := parsePane(f[3]); ok {
				panes = append(panes, Listed{Pane: p, Session: f[0], Scope: f[1], Label: f[2]})
			}
		}
	}
	return panes, err
}

// NewSession starts the server if need be and makes a session with one pane. Every option that it sets is that session's own.
func (s Server) NewSession(ctx context.Context, session Session, first Spawn) (terminal.Pane, error) {
	create := Command{"new-session", "-d", "-P", "-F", paneFormat, "-s", session.Name, "-n", session.Scope,
		"-x", strconv.Itoa(session.Width), "-y", strconv.Itoa(session.Height)}
	for _, variable := range session.Env {
		create = append(create, "-e", variable)
	}
	target := "=" + session.Name + ":"
	return s.spawn(ctx, first.command(create),
		Command{"set-option", "-t", target, "destroy-unattached", "off"},
		Command{"set-option", "-t", target, scopeOption, session.Scope},
		Command{"set-option", "-w", "-t", target, "synchronize-panes", "off"},
		Command{"set-option", "-w", "-t", target, "pane-border-status", "top"},
		Command{"set-option", "-w", "-t", target, "pane-border-format", borderFormat},
		Command{"set-option", "-p", "-t", target, labelOption, first.Label})
}

// Split opens a pane beside another, without taking the focus, and tiles their window.
func (s Server) Split(ctx context.Context, beside terminal.Pane, spawn Spawn) (terminal.Pane, error) {
	p, err := s.spawn(ctx, spawn.command(Command{"split-window", "-d", "-f", "-P", "-F", paneFormat, "-t", beside.ID}),
		Command{"select-layout", "-t", beside.ID, "tiled"})
	if err == nil {
		err = s.Label(ctx, p, spawn.Label)
	}
	return p, err
}

// Respawn ends what runs in a pane and starts another program there.
func (s Server) Respawn(ctx context.Context, p terminal.Pane, spawn Spawn) error {
	_, err := s.Run(ctx, spawn.command(Command{"respawn-pane", "-k", "-t", p.ID}))
	return err
}

func (spawn Spawn) command(start Command) Command {
	return slices.Concat(start, Command{"-c", Literal(spawn.Dir), "--"}, spawn.Argv)
}

// spawn returns the new pane even if a later command fails, so that the caller can take it back.
func (s Server) spawn(ctx context.Context, commands ...Command) (terminal.Pane, error) {
	out, err := s.Run(ctx, commands...)
	p, _ := parsePane(out)
	return p, err
}

// Label names a pane.
func (s Server) Label(ctx context.Context, p terminal.Pane, label string) error {
	_, err := s.Run(ctx, Command{"set-option", "-p", "-t", p.ID, labelOption, label})
	return err
}

// Close ends a pane and what runs in it.
func (s Server) Close(ctx context.Context, p terminal.Pane) error {
	_, err := s.Run(ctx, Command{"kill-pane", "-t", p.ID})
	return err
}

// KillSession ends a session and all its panes.
func (s Server) KillSession(ctx context.Context, name string) error {
	_, err := s.Run(ctx, Command{"kill-session", "-t", "=" + name})
	return err
}

// Attach shows a session on this terminal. Inside tmux it switches to it; outside, this process becomes the tmux client.
// A note stays on the status line until a key is pressed.
func (s Server) Attach(ctx context.Context, name, note string) error {
	var then []Command
	if note != "" {
		then = append(then, Command{"display-message", "-d", "0", "--", Literal(strings.ReplaceAll(note, "%", "%%"))})
	}
	if here := Here(s.Env); here.ID != "" && (s.Socket == "" || s.Socket == here.Socket) {
		_, err := s.Run(ctx, append([]Command{{"switch-client", "-t", "=" + name}}, then...)...)
		return err
	}
	path, err := s.Program()
	if err != nil {
		return err
	}
	return proc.Become(path, append([]string{"tmux"}, s.attachArgs(name, then...)...), s.Env.Without("TMUX"))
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
