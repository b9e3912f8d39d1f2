package iterm2

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"handoff/internal/platform/plain"
	"handoff/internal/terminal"
)

// paneState is what the script reports of a pane, on one line.
type paneState struct {
	terminal.PaneInfo
	tty     string
	inFront bool // iTerm2 has the keyboard
}

func parsePaneState(line string) (paneState, bool) {
	const fieldCount = 10
	fields := strings.SplitN(strings.TrimSuffix(line, "\t"), "\t", fieldCount)
	if len(fields) < fieldCount {
		return paneState{}, false
	}
	width, _ := strconv.Atoi(fields[2]) // A size that is no number counts as 0.
	height, _ := strconv.Atoi(fields[3])
	info := terminal.PaneInfo{
		Pane: pane(fields[0]), Width: width, Height: height, Active: fields[4] == "true",
		Scope: fields[6], Label: fields[7], Command: fields[8], Title: fields[9],
	}
	return paneState{PaneInfo: info, tty: fields[1], inFront: fields[5] == "true"}, true
}

// Panes implements terminal.Terminal.
func (app App) Panes(ctx context.Context) ([]terminal.PaneInfo, error) {
	out, err := app.run(ctx, "list")
	if errors.Is(err, terminal.ErrPaneGone) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var panes []terminal.PaneInfo
	for line := range strings.SplitSeq(out, "\n") {
		if state, ok := parsePaneState(line); ok {
			panes = append(panes, state.PaneInfo)
		}
	}
	return panes, nil
}

// Split implements terminal.Terminal. iTerm2 reads a command by rules of its own, so it is given only the plain path of a launcher.
func (app App) Split(ctx context.Context, beside terminal.Pane, spec terminal.PaneSpec) (terminal.Pane, error) {
	launcher, err := app.writeLauncher(spec)
	if err != nil {
		return terminal.Pane{}, err
	}
	side := "right"
	if spec.Below {
		side = "below"
	}
	// A call that was cut short could leave a pane that nobody knows of.
	id, err := app.run(context.WithoutCancel(ctx), "split", beside.ID, side, "/bin/sh "+launcher, spec.Label, spec.Scope)
	if err == nil && id == "" {
		err = errors.New("iTerm2 named no new pane")
	}
	if err != nil {
		_ = os.Remove(launcher) // The launcher may have removed itself already.
		return terminal.Pane{}, err
	}
	return pane(id), nil
}

// writeLauncher writes a script that removes itself and then runs the pane's program, and returns its path.
func (app App) writeLauncher(spec terminal.PaneSpec) (string, error) {
	dir := os.TempDir()
	if plain.Shell(dir) != dir {
		dir = "/tmp"
	}
	f, err := os.CreateTemp(dir, "handoff-pane-")
	if err != nil {
		return "", err
	}
	// A pane with a command gets no login environment.
	env := app.Env.Only("PATH", "SHELL").With(spec.Env...)
	const launcher = "export %s\n/bin/rm -f -- \"$0\"\ncd %s\nexec %s\n"
	if _, err := fmt.Fprintf(f, launcher, plain.Shell(env...), plain.Shell(spec.Dir), plain.Shell(spec.Argv...)); err != nil {
		_ = f.Close()
		return "", fmt.Errorf("write the launcher of a new pane: %w", err)
	}
	return f.Name(), f.Close()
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
