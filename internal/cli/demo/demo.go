// Package demo shows stand-in agents at work, through the real store, courier, hooks and git, in a home of their own.
//
// Two agents first pass each other mail (mail.go). Then `handoff do` has a plan worked, reviewed and merged (plan.go).
package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"handoff/internal/client/standin"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal/tmux"
)

// demo is the scratch project in which the stand-ins work.
type demo struct {
	self   string // This is the path of this program.
	home   string
	dir    string
	env    proc.Env
	server tmux.Server
	// pace is the stand-ins' pause before each reply, for a person who watches.
	pace time.Duration
}

// story is what the demo has to show once it has been played.
type story struct{ mail, progress string }

// Run plays the demo and prints what happened. With showPanes it first shows the panes on this terminal.
func Run(ctx context.Context, out io.Writer, showPanes bool) error {
	d, err := open()
	if err != nil {
		return err
	}
	defer d.close(ctx)
	play := d.play
	if showPanes {
		d.pace, play = time.Second, d.show
	}
	if err := d.makeShop(ctx); err != nil {
		return err
	}
	if err := d.startTeam(ctx); err != nil {
		return err
	}
	told, err := play(ctx)
	if err != nil {
		return err
	}
	commits, err := d.run(ctx, "git", "log", "--first-parent", "--format=%h %s")
	if err != nil {
		return err
	}
	digest, err := d.handoff(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Two stand-in agents passed a task and its answer through the real store, courier and hooks:\n\n%s\n", told.mail)
	fmt.Fprintf(out, "Then others worked, reviewed and merged a plan:\n\n$ cat PLAN.md\n%s\n$ handoff do --plan PLAN.md --wait\n%s\n", plan, told.progress)
	fmt.Fprintf(out, "$ git log --first-parent --oneline\n%s\n$ handoff\n%s\n", commits, digest)
	fmt.Fprint(out, "Try it with your own agents, in a repository:\n  handoff do 'A small change that you want'\n")
	return nil
}

// RoundTrip plays only the exchange of mail, and shows nothing.
func RoundTrip(ctx context.Context) error {
	d, err := open()
	if err != nil {
		return err
	}
	defer d.close(ctx)
	if err := d.startTeam(ctx); err != nil {
		return err
	}
	_, err = d.passMail(ctx)
	return err
}

func (d *demo) play(ctx context.Context) (told story, err error) {
	if told.mail, err = d.passMail(ctx); err != nil {
		return told, err
	}
	told.progress, err = d.workPlan(ctx)
	return told, err
}

func open() (*demo, error) {
	self, err := proc.Self()
	if err != nil {
		return nil, err
	}
	env := proc.Env(os.Environ()).Only("PATH", "TERM", "LANG", "LC_ALL")
	if _, err := (tmux.Server{Env: env}).Program(); err != nil {
		return nil, fault.Refuse("the demo cannot run: %w", err).WithHint("install tmux (`brew install tmux`, `apt install tmux`), and run it again")
	}
	home, err := os.MkdirTemp("", "handoff-demo")
	if err != nil {
		return nil, fmt.Errorf("make the demo's home: %w", err)
	}
	env = env.With("HOME="+home, "TMUX_TMPDIR="+home, "SHELL=/bin/sh", "GIT_CONFIG_NOSYSTEM=1")
	d := &demo{self: self, home: home, dir: filepath.Join(home, "shop"), env: env, server: tmux.Server{Env: env}}
	if err := os.Mkdir(d.dir, 0o700); err != nil {
		_ = os.Remove(home)
		return nil, fmt.Errorf("make the demo's project: %w", err)
	}
	return d, nil
}

// close leaves nothing behind. A run that was cut short is paused first, or it would start the courier and tmux again.
func (d *demo) close(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	_, _ = d.handoff(ctx, "kill", "--yes")
	_, _ = d.server.Run(ctx, tmux.Command{"kill-server"})
	_, _ = d.handoff(ctx, "courier", "stop")
	_ = os.RemoveAll(d.home)
}

func (d *demo) handoff(ctx context.Context, args ...string) (string, error) {
	return d.run(ctx, append([]string{d.self}, args...)...)
}

func (d *demo) run(ctx context.Context, argv ...string) (string, error) {
	out, err := proc.Output(ctx, d.dir, d.env, argv...)
	if err != nil {
		return out, fault.Refuse("the demo's `%s` failed: %w\n%s", plain.Line(plain.Shell(argv...), 80), err, out)
	}
	return out, nil
}

// write writes a file, whose path starts at the demo's home.
func (d *demo) write(path, content string) error {
	if err := os.WriteFile(filepath.Join(d.home, path), []byte(content), 0o600); err != nil {
		return fmt.Errorf("write the demo's %s: %w", path, err)
	}
	return nil
}

// standIn returns the command of a stand-in that follows these rules.
func (d *demo) standIn(name string, rules []standin.Rule) (string, error) {
	script, err := json.Marshal(rules)
	if err != nil {
		return "", fmt.Errorf("encode the script of %s: %w", name, err)
	}
	file := name + ".json"
	return plain.Shell(standin.Name, "--rules", filepath.Join(d.home, file), "--pace", d.pace.String()), d.write(file, string(script))
}
