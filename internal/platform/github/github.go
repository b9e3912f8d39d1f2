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

// timeout is short, since a person waits for these commands.
const timeout = 10 * time.Second

// Run runs gh for the repository at dir, and returns its output. Every failure is a refusal.
func Run(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return run(ctx, dir, timeout, nil, args...)
}

func run(ctx context.Context, dir string, limit time.Duration, input []byte, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stderr bytes.Buffer
	cmd := proc.Tool(ctx, "gh", args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = dir, bytes.NewReader(input), &stderr, time.Second
	cmd.Env = proc.Env(cmd.Env).Without("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG").
		With("GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "NO_COLOR=1")
	cmd.Env = preferOrigin(ctx, dir, cmd.Env)
	out, err := cmd.Output()
	command := "gh " + strings.Join(args[:min(2, len(args))], " ")
	switch {
	case err == nil:
		return out, nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, fault.Refuse("%w", failure{NotInstalled, "gh is not installed"}).
			WithHint("install the GitHub CLI, and run `gh auth login`")
	case ctx.Err() != nil:
		return nil, fault.Refuse("%w", failure{Unreachable, command + " did not answer in time"}).
			WithHint("check the network, and try again")
	}
	failed := failure{troubleIn(stderr.String()), plain.Line(stderr.String()+" "+validationErrors(out), 300)}
	return nil, fault.Refuse("%s: %w: %w", command, err, failed).
		WithHint("check `gh auth status`, and that this repository is on GitHub")
}

// JSON is Run for a command that prints JSON.
func JSON(ctx context.Context, dir string, into any, args ...string) error {
	out, err := Run(ctx, dir, args...)
	if err != nil {
		return err
	}
	return decode(out, into)
}

func decode(out []byte, into any) error {
	if err := json.Unmarshal(out, into); err != nil {
		return notJSON(err)
	}
	return nil
}

// notJSON counts as a failure of the network, since a hotel's or a proxy's page is the usual cause.
func notJSON(err error) error {
	return fault.Refuse("%w: %w", failure{Unreachable, "gh printed no JSON"}, err).WithHint("check the network, or update the GitHub CLI")
}
