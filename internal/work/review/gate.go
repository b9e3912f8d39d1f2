package review

import (
	"context"
	"fmt"
	"strings"

	"handoff/internal/brief"
	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
	"handoff/internal/storage/project"
)

// Gate is how the configured gate went. Its output is cleared of secrets.
type Gate struct {
	lane.Outcome
	NotRun    string `json:"not_run"`   // This says why a configured gate did not run.
	Sandboxed bool   `json:"sandboxed"` // The agent ran it itself, so handoff has only its word.
}

// gateState is what a round keeps of its gate.
type gateState string

const (
	gateClear  gateState = "" // The gate passed, or none is configured.
	gateFailed gateState = "failed"
	gateNotRun gateState = "not run"
	// gateSkipped is the gate of a report that did not come by `handoff handback`.
	gateSkipped gateState = "skipped"
	// gatePending is a gate that is yet to run. It is never stored.
	gatePending gateState = "pending"
)

// notRunLabel starts the reason why a gate did not run.
const notRunLabel = "NOT RUN: "

func (g *Gate) state() gateState {
	switch {
	case g.NotRun != "":
		return gateNotRun
	case g.Exit != 0:
		return gateFailed
	}
	return gateClear
}

// mainOf returns the main worktree of the repository at dir, or dir if there is none.
func mainOf(dir string) string {
	if w, ok := git.Find(dir); ok {
		return w.Main()
	}
	return dir
}

// settingsAt reads the main worktree's settings, so that a lane cannot pick its own gate.
func settingsAt(h home.Home, dir string) (*config.Config, error) { return config.Load(h, mainOf(dir)) }

// GateInSandbox runs the gate inside the sandbox whose spool is given. It returns nil outside a sandbox, and if the user
// lets the courier run the gate.
func GateInSandbox(ctx context.Context, req *delivery.Request, spool string) (*Gate, error) {
	// The courier runs the gate of a task.
	if spool == "" || req.Env.Get(client.TaskVar) != "" {
		return nil, nil
	}
	dir := project.Root(req.Dir)
	if w, ok := git.Find(dir); ok {
		dir = w.Root
	}
	settings, err := settingsAt(req.Home, dir)
	if err != nil || settings.GateAllowed() {
		return nil, err
	}
	return runGate(ctx, req.Home, settings, dir, spool)
}

// gateFor runs the gate for a hand-back if the caller may have it run, and otherwise takes the result from its sandbox.
func gateFor(ctx context.Context, req *delivery.Request, settings *config.Config, dir string, report Report) (*Gate, error) {
	allowedByUser := settings.GateAllowed() && req.Agent != nil
	switch {
	case settings.Gate == "":
		return &Gate{}, nil
	case report.Permitted || allowedByUser:
		return runGate(ctx, req.Home, settings, dir, "")
	case report.Sandboxed != nil:
		report.Sandboxed.Sandboxed = true
		return report.Sandboxed, nil
	}
	return &Gate{NotRun: `the user has not let agents run it unasked ("allow_gate": true in ~/.handoffrc)`}, nil
}

// runGate runs the gate if its command is trusted. It is given a spool only inside a sandbox.
func runGate(ctx context.Context, h home.Home, settings *config.Config, dir, spool string) (*Gate, error) {
	if err := settings.MayRun(h, "gate"); err != nil {
		return &Gate{NotRun: fmt.Sprintf("%v; the user must %s", err, fault.Of(err).Hint)}, nil
	}
	env := proc.Environ(ctx)
	env = env.With("HANDOFF_LANE="+lane.NameAt(env, dir), "HANDOFF_MAIN="+mainOf(dir))
	outcome, err := lane.RunGateShownIn(ctx, spool, h, settings, dir, env, nil)
	if outcome.EndedAfter > 0 {
		err = nil // To the reviewer this is a failed gate like any other.
	}
	outcome.Tail = brief.Clean(outcome.Tail)
	return &Gate{Outcome: outcome}, err
}

// Summary describes the result in one line, followed for a failure by the end of the output.
func (g *Gate) Summary() string {
	command := "`" + plain.Line(brief.CleanLine(g.Command), 200) + "`"
	if g.Sandboxed {
		command += ", which the author ran in its own sandbox"
	}
	switch {
	case g.NotRun != "":
		return notRunLabel + plain.Line(brief.CleanLine(g.NotRun), 500)
	case g.Command == "":
		return "none is configured"
	case g.Exit == 0:
		return "passed: " + command
	}
	lines := strings.Split(plain.Text(g.Tail), "\n")
	how := fmt.Sprintf("with exit %d", g.Exit)
	if g.EndedAfter > 0 {
		how = "and ended at its time limit of " + plain.Count(g.EndedAfter, "second") + " (gate_timeout_seconds)"
	}
	const shownLines = 20
	tail := strings.Join(lines[max(0, len(lines)-shownLines):], "\n  | ")
	return strings.TrimRight(fmt.Sprintf("FAILED %s: %s\n  | %s", how, command, tail), "\n| ")
}
