// Package demo shows two stand-in agents at work, through the real store, courier and hooks, in a home of their own.
package demo

import (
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

// scripts returns what each stand-in does, by its name. self is this program.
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

// demo is the scratch project in which the stand-ins work.
type demo struct {
	self string // this program
	dir  string
	env  proc.Env
}

// Run plays the demo and prints the exchange. With showPanes it first shows the panes on this terminal.
func Run(ctx context.Context, out io.Writer, showPanes bool) error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	home, err := os.MkdirTemp("", "handoff-demo")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	d := demo{self: self, dir: filepath.Join(home, "shop"),
		env: proc.Env(os.Environ()).Only("PATH", "TERM", "LANG", "LC_ALL").With("HOME="+home, "TMUX_TMPDIR="+home, "SHELL=/bin/sh")}
	server := tmux.Server{Env: d.env}
	if _, err := server.Program(); err != nil {
		return err
	}
	defer func() {
		ctx := context.WithoutCancel(ctx)
		_, _ = server.Run(ctx, tmux.Command{"kill-server"})
		_, _ = d.handoff(ctx, "courier", "stop")
	}()
	pace := time.Duration(0)
	if showPanes {
		pace = 1500 * time.Millisecond
	}
	if err := d.start(ctx, pace); err != nil {
		return err
	}
	if showPanes {
		err = d.show(ctx, server, pace)
	} else {
		err = d.play(ctx)
	}
	if err != nil {
		return err
	}
	log, err := d.finalLog(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Two stand-in agents passed a task and its answer through the real store, courier and hooks:\n\n%s\n"+
		"Try it with your own agents, in a repository:\n  handoff start impl=claude audit=codex\n", log)
	return nil
}

func (d demo) handoff(ctx context.Context, args ...string) (string, error) {
	out, err := proc.Output(ctx, d.dir, d.env, append([]string{d.self}, args...)...)
	if err != nil {
		return out, fault.Refuse("the demo's `handoff %s` failed: %w\n%s", args[0], err, out)
	}
	return out, nil
}

// finalLog returns the log once the courier has found the last message in its reader's transcript.
func (d demo) finalLog(ctx context.Context) (string, error) {
	const longestWait = 10 * time.Second
	for began := time.Now(); ; {
		log, err := d.handoff(ctx, "log")
		unproved := strings.Contains(log, ", sent\n") || strings.Contains(log, ", delivered\n")
		if err != nil || !unproved || time.Since(began) > longestWait {
			return log, err
		}
		if err := watch.Pause(ctx, 50*time.Millisecond); err != nil {
			return log, err
		}
	}
}

func (d demo) start(ctx context.Context, pace time.Duration) error {
	if err := os.Mkdir(d.dir, 0o700); err != nil {
		return err
	}
	args := []string{"start", "--detach"}
	for _, name := range []string{"impl", "audit"} {
		path := filepath.Join(filepath.Dir(d.dir), name+".json")
		rules, err := json.Marshal(scripts(d.self)[name])
		if err != nil {
			return fmt.Errorf("encode the script of %s: %w", name, err)
		}
		if err := os.WriteFile(path, rules, 0o600); err != nil {
			return fmt.Errorf("write the script of %s: %w", name, err)
		}
		args = append(args, name+"="+plain.Shell(standin.Name, "--rules", path, "--pace", pace.String()))
	}
	_, err := d.handoff(ctx, args...)
	return err
}

// play gives impl its task and waits for the answer, which needs audit's.
func (d demo) play(ctx context.Context) error {
	_, err := d.handoff(ctx, "ask", "impl", "--type", "task", "Add discount codes to the cart, and get it reviewed.")
	return err
}

// show plays while the person watches, with the log in the control pane.
func (d demo) show(ctx context.Context, server tmux.Server, pace time.Duration) error {
	panes, err := server.Panes(ctx)
	if err != nil {
		return err
	}
	control := panes[len(panes)-1]
	logPane := terminal.PaneSpec{Label: "log", Dir: d.dir, Argv: []string{d.self, "log", "--follow"}}
	if _, err := server.Replace(ctx, control.Pane, logPane); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	played := make(chan error, 1)
	go func() {
		played <- d.playSlowly(ctx, server, control.ID, pace)
		_ = watch.Pause(ctx, 3*pace)
		_, _ = server.Run(ctx, tmux.Command{"detach-client", "-s", session})
	}()
	// The play goes on if the person leaves early, so that there is a log to print.
	watchErr := server.Watch(session)
	playErr := <-played
	if watchErr != nil {
		return watchErr
	}
	return playErr
}

// playSlowly first gives the control pane the focus, so that a key which the person presses holds up no agent.
func (d demo) playSlowly(ctx context.Context, server tmux.Server, controlPane string, pace time.Duration) error {
	if _, err := server.Run(ctx, tmux.Command{"select-pane", "-t", controlPane}); err != nil {
		return fmt.Errorf("select the control pane: %w", err)
	}
	if err := watch.Pause(ctx, pace); err != nil {
		return err
	}
	return d.play(ctx)
}
