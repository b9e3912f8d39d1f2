package lane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/watch"
)

// Gates are the commands that some work must pass. A person has confirmed them, so no setting is asked. Each may be empty.
type Gates struct {
	Gate, Check string
	// Tries is how often a command that fails is run in all. Zero is once.
	Tries int
	// Output gets what they print. It may be nil.
	Output io.Writer
}

// IsEmpty reports whether there is nothing to run.
func (g Gates) IsEmpty() bool { return strings.TrimSpace(g.Gate+g.Check) == "" }

// FailedError is a command or a git hook that has refused some work.
type FailedError struct {
	// What is "gate", "check", KindSetup, KindTeardown or a hook, such as "pre-commit hook".
	What string
	Outcome
}

// Summary says in one line what failed, and how.
func (e *FailedError) Summary() string {
	what := "the " + e.What
	if e.Command != "" {
		what += " `" + plain.Line(e.Command, 200) + "`"
	}
	if e.EndedAfter > 0 {
		return what + " was ended at its time limit of " + plain.Count(e.EndedAfter, "second")
	}
	return fmt.Sprintf("%s exited %d", what, e.Exit)
}

func (e *FailedError) Error() string { return strings.TrimSpace(e.Summary() + "\n" + e.Tail) }

// failureOf turns the end of a command into nil, a FailedError, or the error that kept it from running.
func failureOf(what string, o Outcome, err error) error {
	if err != nil && o.EndedAfter == 0 {
		return err
	}
	if o.Exit != 0 {
		return &FailedError{What: what, Outcome: o}
	}
	return nil
}

// runGates runs the gate and then the check in the worktree of this name. It reports whether one needed another try.
func (r *Repo) runGates(ctx context.Context, dir, name string, gates Gates) (retried bool, err error) {
	if gates.IsEmpty() {
		return false, nil
	}
	leave, err := awaitGateSlot(ctx, dir, r.Settings.Tasks.GatesAtOnce)
	if err != nil {
		return false, err
	}
	defer leave()
	for _, step := range []struct{ what, command string }{{"gate", gates.Gate}, {"check", gates.Check}} {
		command := RunningCommand{Kind: KindGate, Command: step.command, Dir: dir, Limit: r.Settings.GateTimeoutSeconds}
		for try := 1; ; try++ {
			o, err := command.run(ctx, r.Home, runningDir(r.Home), r.commandEnv(name), gates.Output)
			if err = failureOf(step.what, o, err); err == nil {
				break
			}
			if _, failed := errors.AsType[*FailedError](err); !failed || try >= gates.Tries {
				return retried, err
			}
			retried = true
		}
	}
	return retried, nil
}

// awaitGateSlot waits until fewer than limit gates run in the repository that holds dir. Zero is no limit.
func awaitGateSlot(ctx context.Context, dir string, limit int) (leave func(), err error) {
	const mostSlots = 256
	w, inGit := git.Find(dir)
	if limit <= 0 || !inGit {
		return func() {}, nil
	}
	var slots []string
	for n := range min(limit, mostSlots) {
		slots = append(slots, filepath.Join(w.CommonDir, fmt.Sprintf("handoff-gate-%d.lock", n)))
	}
	slot, err := awaitAnyLock(ctx, slots...)
	if err != nil {
		return func() {}, ctx.Err() // A sandbox cannot write to the git directory, and its gate runs all the same.
	}
	return func() { _ = slot.Close() }, nil
}

// awaitAnyLock returns the first of the locks that is free. Unlike files.Lock, it ends with ctx.
func awaitAnyLock(ctx context.Context, paths ...string) (*os.File, error) {
	for {
		for _, path := range paths {
			if lock, err := files.TryLock(path); !errors.Is(err, files.ErrLocked) {
				return lock, err
			}
		}
		if err := watch.Pause(ctx, 50*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// GateResult is what a run of the gates in a lane has done beside passing or failing.
type GateResult struct {
	// Retried says that a command failed at first.
	Retried bool
	// Left are new files that git does not ignore, and that the next commit would take.
	Left []string
}

// RunGates runs the gates on the lane's files as they are. Runs in one lane take turns, since they share its ports.
// If the lane is idle, no file that appears meanwhile is taken for work.
func (r *Repo) RunGates(ctx context.Context, l Lane, gates Gates, idle bool) (GateResult, error) {
	var result GateResult
	if gates.IsEmpty() {
		return result, nil
	}
	lock, err := awaitAnyLock(ctx, filepath.Join(l.gitDir, "handoff-gate.lock"))
	if err != nil {
		return result, fmt.Errorf("wait for the lane's last gate: %w", err)
	}
	defer lock.Close()
	watcher := watchOutput(l, idle)
	result.Retried, err = r.runGates(ctx, l.Dir, l.Name, gates)
	result.Left = watcher.noteGate(context.WithoutCancel(ctx), r.git(l.Dir), idle)
	return result, err
}
