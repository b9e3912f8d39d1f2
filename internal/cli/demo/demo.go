// Package demo shows two stand-in agents at work, through the real store, courier and hooks, in a home of their own.
package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"handoff/internal/client/standin"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
)

const session = "handoff-shop"

func scripts(self string) map[string][]standin.Rule {
	return map[string][]standin.Rule{
		"impl": {
			{When: `task (\w+) from user`, Say: "The discount is in. I will have it reviewed.",
				Run: []string{self, "send", "audit", "--type", "task", "--ref", "$1", "Please review total() in cart.go: it now applies discount codes."}},
			{When: `answer \w+ from audit, about \w+, ref "(\w+)"`, Say: "The review is back.",
				Run: []string{self, "reply", "$1", "Discount codes work, and audit has approved them."}},
		},
		"audit": {
			{When: `task (\w+) from impl`, Say: "Reading cart.go.",
				Run: []string{self, "reply", "$1", "Approved. A discount over 100% is refused, and the rounding is right."}},
		},
	}
}

type stage struct {
	self, dir string
	env       proc.Env
}

// Run plays the demo and prints the exchange. With watch it first shows the panes on this terminal.
func Run(ctx context.Context, out io.Writer, watch bool) error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	home, err := os.MkdirTemp("", "handoff-demo")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	s := stage{self: self, dir: filepath.Join(home, "shop"),
		env: proc.Env(os.Environ()).Only("PATH", "TERM", "LANG", "LC_ALL").With("HOME="+home, "TMUX_TMPDIR="+home, "SHELL=/bin/sh")}
	server := tmux.Server{Env: s.env}
	if _, err := server.Program(); err != nil {
		return err
	}
	defer func() {
		ctx := context.WithoutCancel(ctx)
		_, _ = server.Run(ctx, tmux.Command{"kill-server"})
		_, _ = s.handoff(ctx, "courier", "stop")
	}()
	pace := time.Duration(0)
	if watch {
		pace = 1500 * time.Millisecond
	}
	if err := s.start(ctx, pace); err != nil {
		return err
	}
	if watch {
		err = s.show(ctx, server, pace)
	} else {
		err = s.play(ctx)
	}
	if err != nil {
		return err
	}
	log, err := s.finalLog(ctx)
	fmt.Fprintf(out, "Two stand-in agents passed a task and its answer through the real store, courier and hooks:\n\n%s\n"+
		"Try it with your own agents, in a repository:\n  handoff start impl=claude audit=codex\n", log)
	return err
}

func (s stage) handoff(ctx context.Context, args ...string) (string, error) {
	out, err := proc.Output(ctx, s.dir, s.env, append([]string{s.self}, args...)...)
	if err != nil {
		return out, fault.Refuse("the demo's `handoff %s` failed: %w\n%s", args[0], err, out)
	}
	return out, nil
}

// finalLog returns the log once the courier has found the last message in its reader's transcript.
func (s stage) finalLog(ctx context.Context) (string, error) {
	const patience = 10 * time.Second
	for began := time.Now(); ; {
		log, err := s.handoff(ctx, "log")
		unproved := strings.Contains(log, ", sent\n") || strings.Contains(log, ", delivered\n")
		if err != nil || !unproved || time.Since(began) > patience {
			return log, err
		}
		if err := watch.Pause(ctx, 50*time.Millisecond); err != nil {
			return log, err
		}
	}
}

func (s stage) start(ctx context.Context, pace time.Duration) error {
	if err := os.Mkdir(s.dir, 0o700); err != nil {
		return err
	}
	args := []string{"start", "--detach"}
	for _, name := range []string{"impl", "audit"} {
		path := filepath.Join(filepath.Dir(s.dir), name+".json")
		rules, err := json.Marshal(scripts(s.self)[name])
		if err = cmp.Or(err, os.WriteFile(path, rules, 0o600)); err != nil {
			return err
		}
		args = append(args, name+"="+plain.Shell(standin.Name, "--rules", path, "--pace", pace.String()))
	}
	_, err := s.handoff(ctx, args...)
	return err
}

// play gives impl its task and waits for the answer, which needs audit's.
func (s stage) play(ctx context.Context) error {
	_, err := s.handoff(ctx, "ask", "impl", "--type", "task", "Add discount codes to the cart, and get it reviewed.")
	return err
}

// show plays while the person watches, with the log in the control pane.
func (s stage) show(ctx context.Context, server tmux.Server, pace time.Duration) error {
	panes, err := server.Panes(ctx)
	if err != nil {
		return err
	}
	if _, err := server.Replace(ctx, panes[len(panes)-1].Pane, terminal.PaneSpec{Label: "log", Dir: s.dir, Argv: []string{s.self, "log", "--follow"}}); err != nil {
		return err
	}
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	played := make(chan error, 1)
	go func() {
		// The control pane has the focus, so that a key of the watcher's holds up no agent.
		_, err := server.Run(ctx, tmux.Command{"select-pane", "-t", panes[len(panes)-1].ID})
		played <- cmp.Or(err, watch.Pause(ctx, pace), s.play(ctx))
		_ = watch.Pause(ctx, 3*pace)
		_, _ = server.Run(ctx, tmux.Command{"detach-client", "-s", session})
	}()
	return cmp.Or(server.Watch(session), <-played)
}
