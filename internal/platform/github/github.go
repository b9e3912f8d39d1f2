// Package github runs the gh program.
package github

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"strings"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
)

// timeout is short, since nothing that we do has to wait for GitHub.
const timeout = 10 * time.Second

// Run runs gh for the repository at dir, and returns its output. Every failure is a refusal.
func Run(ctx context.Context, dir string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := proc.Tool(ctx, "gh", args...)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = dir, &stderr, time.Second
	cmd.Env = proc.Env(cmd.Env).Without("GH_FORCE_TTY", "CLICOLOR_FORCE").
		With("GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "NO_COLOR=1")
	cmd.Env = preferOrigin(ctx, dir, cmd.Env)
	out, err := cmd.Output()
	command := "gh " + strings.Join(args[:min(2, len(args))], " ")
	switch {
	case err == nil:
		return out, nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, fault.Refuse("gh is not installed").WithHint("install the GitHub CLI, and run `gh auth login`")
	case ctx.Err() != nil:
		return nil, fault.Refuse("%s did not answer in time", command).WithHint("check the network, and try again")
	}
	return nil, fault.Refuse("%s: %w: %s", command, err, plain.Line(stderr.String(), 300)).
		WithHint("check `gh auth status`, and that this repository is on GitHub")
}

// JSON is Run for a command that prints JSON.
func JSON(ctx context.Context, dir string, into any, args ...string) error {
	out, err := Run(ctx, dir, args...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(out, into); err != nil {
		return fault.Refuse("gh printed no JSON: %w", err).WithHint("update the GitHub CLI")
	}
	return nil
}
