// Package tmux is the one door to the tmux program.
package tmux

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
)

// Name is this terminal's name in a terminal.Pane.
const Name = "tmux"

// ErrNoServer says that no tmux server listens on the socket.
var ErrNoServer = errors.New("no tmux server is running")

// Server is a tmux server. Without a Socket it is the one that Env leads to.
type Server struct {
	Socket string
	Env    proc.Env
}

// Command is one tmux command and its arguments, which reach tmux as they are.
type Command []string

// Here returns the pane that env names, or none.
func Here(env proc.Env) terminal.Pane {
	// TMUX is "socket,server pid,session", and the socket's path may hold commas.
	parts := strings.Split(env.Get("TMUX"), ",")
	if len(parts) < 3 || env.Get("TMUX_PANE") == "" {
		return terminal.Pane{}
	}
	return pane(strings.Join(parts[:len(parts)-2], ","), parts[len(parts)-2], env.Get("TMUX_PANE"))
}

func pane(socket, serverPID, id string) terminal.Pane {
	server, _ := proc.Get(number(serverPID))
	return terminal.Pane{Terminal: Name, Socket: socket, Server: serverPID + " " + server.Start, ID: id}
}

// Program returns the path of tmux, or a refusal that says how to get it.
func (s Server) Program() (string, error) {
	path, err := s.Env.Find("tmux")
	if err != nil {
		return "", fault.Refuse("tmux is not installed").
			WithHint("install it (`brew install tmux`, `apt install tmux`), or start each agent in a terminal of its own with `handoff run`")
	}
	return path, nil
}

// Run runs commands in one call, so that nothing comes between them, and returns what they printed.
func (s Server) Run(ctx context.Context, commands ...Command) (string, error) {
	return s.feed(ctx, "", commands...)
}

func (s Server) feed(ctx context.Context, stdin string, commands ...Command) (string, error) {
	path, err := s.Program()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, s.args(commands)...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.Env, &stdout, &stderr, time.Second
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	err = cmd.Run()
	out, complaint := strings.TrimSuffix(stdout.String(), "\n"), strings.TrimSpace(stderr.String())
	switch {
	case err == nil:
		return out, nil
	case strings.HasPrefix(complaint, "no server running"), strings.HasPrefix(complaint, "server exited"),
		strings.HasPrefix(complaint, "error connecting") && strings.Contains(complaint, "No such file"):
		return out, ErrNoServer
	case strings.HasPrefix(complaint, "can't find"), strings.HasPrefix(complaint, "no current target"),
		strings.HasPrefix(complaint, "no such pane"):
		return out, terminal.ErrPaneGone
	case strings.Contains(complaint, "unknown option --"), strings.Contains(complaint, "illegal option --"):
		return out, fault.Refuse("this tmux is too old: %s", complaint).WithHint("install tmux 3.2 or later")
	}
	return out, fmt.Errorf("tmux %s: %s (%w)", commands[0][0], complaint, err)
}

func (s Server) args(commands []Command) []string {
	args := []string{"-u"} // or tmux mangles what it prints in a plain locale
	if s.Socket != "" {
		args = append(args, "-S", s.Socket)
	}
	for i, command := range commands {
		if i > 0 {
			args = append(args, ";")
		}
		for _, arg := range command {
			if rest, ends := strings.CutSuffix(arg, ";"); ends {
				arg = rest + `\;` // a bare one would end the command
			}
			args = append(args, arg)
		}
	}
	return args
}

func number(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}
