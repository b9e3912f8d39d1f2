package iterm2

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"handoff/internal/platform/plain"
	"handoff/internal/terminal"
)

// described is a line of the script's answer.
type described struct {
	terminal.PaneInfo
	tty     string
	inFront bool // iTerm2 has the keyboard
}

func describe(line string) (d described, ok bool) {
	f := strings.SplitN(strings.TrimSuffix(line, "\t"), "\t", 10)
	if len(f) < 10 {
		return d, false
	}
	d.PaneInfo = terminal.PaneInfo{Pane: pane(f[0]), Active: f[4] == "true", Scope: f[6], Label: f[7], Command: f[8], Title: f[9]}
	d.Width, _ = strconv.Atoi(f[2])
	d.Height, _ = strconv.Atoi(f[3])
	d.tty, d.inFront = f[1], f[5] == "true"
	return d, true
}

// Panes implements terminal.Terminal.
func (app App) Panes(ctx context.Context) (panes []terminal.PaneInfo, err error) {
	out, err := app.run(ctx, "list")
	if errors.Is(err, terminal.ErrPaneGone) {
		return nil, nil
	}
	for line := range strings.SplitSeq(out, "\n") {
		if d, ok := describe(line); ok {
			panes = append(panes, d.PaneInfo)
		}
	}
	return panes, err
}

// Split implements terminal.Terminal. iTerm2 reads a command by rules of its own, so it is given only the plain path of a launcher.
func (app App) Split(ctx context.Context, beside terminal.Pane, spawn terminal.PaneSpec) (terminal.Pane, error) {
	launcher, err := app.writeLauncher(spawn)
	if err != nil {
		return terminal.Pane{}, err
	}
	side := "right"
	if spawn.Below {
		side = "below"
	}
	// A call that was cut short could leave a pane that nobody knows of.
	id, err := app.run(context.WithoutCancel(ctx), "split", beside.ID, side, "/bin/sh "+launcher, spawn.Label, spawn.Scope)
	if err == nil && id == "" {
		err = errors.New("iTerm2 named no new pane")
	}
	if err != nil {
		_ = os.Remove(launcher) // unless it has removed itself
		return terminal.Pane{}, err
	}
	return pane(id), nil
}

func (app App) writeLauncher(spawn terminal.PaneSpec) (string, error) {
	dir := os.TempDir()
	if plain.Shell(dir) != dir {
		dir = "/tmp"
	}
	f, err := os.CreateTemp(dir, "handoff-pane-")
	if err != nil {
		return "", err
	}
	// A pane with a command gets no login environment.
	env := app.Env.Only("PATH", "SHELL").With(spawn.Env...)
	_, err = fmt.Fprintf(f, "export %s\n/bin/rm -f -- \"$0\"\ncd %s\nexec %s\n", plain.Shell(env...), plain.Shell(spawn.Dir), plain.Shell(spawn.Argv...))
	return f.Name(), cmp.Or(err, f.Close())
}

// CloseInFavourOf implements terminal.Terminal.
func (app App) CloseInFavourOf(ctx context.Context, old, _ terminal.Pane) error {
	return app.Close(ctx, old)
}

// Label implements terminal.Terminal.
func (app App) Label(ctx context.Context, p terminal.Pane, label string) error {
	_, err := app.run(ctx, "label", p.ID, label)
	return err
}

// Focus implements terminal.Terminal.
func (app App) Focus(ctx context.Context, p terminal.Pane) error {
	_, err := app.run(ctx, "focus", p.ID)
	return err
}

// Close implements terminal.Terminal.
func (app App) Close(ctx context.Context, p terminal.Pane) error {
	_, err := app.run(ctx, "close", p.ID)
	return err
}
