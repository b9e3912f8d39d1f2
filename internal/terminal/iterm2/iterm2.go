// Package iterm2 drives iTerm2 through osascript and one fixed script.
package iterm2

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"os/exec"
	"strings"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
)

// Name is this terminal's name in a terminal.Pane.
const Name = "iterm2"

// scriptTimeout bounds one run of the script, which hangs while macOS asks for consent.
const scriptTimeout = 15 * time.Second

//go:embed drive.applescript
var script string

// App is iTerm2. osascript is sought on Env's PATH.
type App struct{ Env proc.Env }

// Here returns the pane that env names, or none. Another terminal that was opened from iTerm2 inherits the id, but not the program.
func Here(env proc.Env) terminal.Pane {
	// The variable is "w0t1p2:ID", of which the first part is only where the pane began.
	_, id, _ := strings.Cut(env.Get("ITERM_SESSION_ID"), ":")
	program := env.Get("TERM_PROGRAM")
	inOtherTerminal := program != "" && program != "iTerm.app"
	if id == "" || inOtherTerminal {
		return terminal.Pane{}
	}
	return pane(id)
}

// pane returns the pane with this id. It names no server, since iTerm2 never reuses an id.
func pane(id string) terminal.Pane { return terminal.Pane{Terminal: Name, ID: id} }

// run runs the script and returns its result. Only exit code 0 together with a first line of "ok" counts as success.
func (app App) run(ctx context.Context, args ...string) (string, error) {
	const instead = `; or use tmux, with {"terminal": "tmux"} in ~/.handoffrc`
	path, err := app.Env.Find("osascript")
	if err != nil {
		return "", fault.Refuse("iTerm2 cannot be driven from here, since there is no osascript").
			WithHint("run this on the Mac itself" + instead)
	}
	ctx, cancel := context.WithTimeout(ctx, scriptTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, append([]string{"-"}, args...)...)
	cmd.Env, cmd.WaitDelay = app.Env, time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(script), &stdout, &stderr
	err = cmd.Run()
	status, result, _ := strings.Cut(strings.TrimSuffix(stdout.String(), "\n"), "\n")
	switch {
	case err == nil && status == "ok":
		return result, nil
	case err == nil && status == "gone":
		return "", terminal.ErrPaneGone
	case err == nil && status == "attended":
		return "", terminal.ErrChanged
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", fault.Refuse("iTerm2 did not answer in time").
			WithHint("answer any dialog that macOS or iTerm2 shows, and try again" + instead)
	case strings.Contains(stderr.String(), "-1743"):
		return "", fault.Refuse("macOS does not allow handoff to control iTerm2").
			WithHint("allow it under System Settings > Privacy & Security > Automation" + instead)
	}
	return "", fault.Refuse("osascript failed to drive iTerm2: %s", cmp.Or(plain.Line(stderr.String(), 300), "it gave no answer")).
		WithHint("check that iTerm2 is version 3.3 or later" + instead)
}
