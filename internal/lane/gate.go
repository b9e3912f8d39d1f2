package lane

import (
	"context"
	"errors"
	"io"
	"strings"

	"handoff/internal/config"
	"handoff/internal/fault"
	"handoff/internal/home"
	"handoff/internal/plain"
	"handoff/internal/proc"
)

// tailBytes is how much of a command's output is kept to tell why it failed.
const tailBytes = 4000

// Outcome is how a configured command ended. Command is empty if none is configured.
type Outcome struct {
	Command string `json:"command"`
	Exit    int    `json:"exit"`
	Tail    string `json:"tail"` // the end of its output, not cleared of secrets
}

// RunGate runs the configured gate in dir, and copies its output to out, which may be nil. A gate that fails is no error.
// A caller that no person approved must ask settings.GateAllowed first.
func RunGate(ctx context.Context, h home.Home, settings *config.Config, dir string, env proc.Env, out io.Writer) (Outcome, error) {
	if err := settings.MayRun(h, "gate"); settings.Gate != "" && err != nil {
		return Outcome{}, err
	}
	return runCommand(ctx, settings.Gate, dir, env, out)
}

func runCommand(ctx context.Context, command, dir string, env proc.Env, out io.Writer) (o Outcome, err error) {
	if strings.TrimSpace(command) == "" {
		return o, nil
	}
	end := &tail{copy: out}
	o.Command = command
	if o.Exit, err = proc.Shell(ctx, dir, env, command, end); errors.Is(err, context.Canceled) {
		return o, err
	} else if err != nil {
		return o, fault.Refuse("`%s` did not run to its end: %w", command, err).Try("run it again")
	}
	o.Tail = strings.TrimSpace(plain.Text(strings.ToValidUTF8(string(end.kept), "")))
	return o, nil
}

type tail struct {
	copy io.Writer
	kept []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.kept = append(t.kept, data...)
	t.kept = t.kept[max(0, len(t.kept)-tailBytes):]
	if t.copy != nil {
		_, _ = t.copy.Write(data) // a closed terminal must not fail the command
	}
	return len(data), nil
}
