// Package tmux drives tmux. No other package runs that program.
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

// pane identifies the server by its pid and start time, since pids are reused.
func pane(socket, serverPID, id string) terminal.Pane {
	server, _ := proc.Get(atoi(serverPID))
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
	return s.runWithInput(ctx, "", commands...)
}

func (s Server) runWithInput(ctx context.Context, stdin string, commands ...Command) (string, error) {
	path, err := s.Program()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, s.args(commands)...)
	cmd.Env, cmd.WaitDelay = s.Env, time.Second
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	err = cmd.Run()
	out := strings.TrimSuffix(stdout.String(), "\n")
	if err != nil {
		return out, classifyFailure(commands[0][0], strings.TrimSpace(stderr.String()), err)
	}
	return out, nil
}

// classifyFailure turns what a failed command printed into an error that callers can test for.
func classifyFailure(command, stderr string, err error) error {
	startsWith := func(prefix string) bool { return strings.HasPrefix(stderr, prefix) }
	noSocket := startsWith("error connecting") && strings.Contains(stderr, "No such file")
	switch {
	case startsWith("no server running"), startsWith("server exited"), noSocket:
		return ErrNoServer
	case startsWith("can't find"), startsWith("no current target"), startsWith("no such pane"):
		return terminal.ErrPaneGone
	case strings.Contains(stderr, "unknown option --"), strings.Contains(stderr, "illegal option --"):
		return fault.Refuse("this tmux is too old: %s", stderr).WithHint("install tmux 3.2 or later")
	}
	return fmt.Errorf("tmux %s: %s (%w)", command, stderr, err)
}

func (s Server) args(commands []Command) []string {
	args := []string{"-u"} // Without -u, tmux garbles its output in a locale that is not UTF-8.
	if s.Socket != "" {
		args = append(args, "-S", s.Socket)
	}
	for i, command := range commands {
		if i > 0 {
			args = append(args, ";")
		}
		for _, arg := range command {
			if rest, ends := strings.CutSuffix(arg, ";"); ends {
				arg = rest + `\;` // A bare semicolon would end the command.
			}
			args = append(args, arg)
		}
	}
	return args
}

// atoi returns 0 for text that is no number.
func atoi(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}
