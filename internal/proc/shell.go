package proc

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"time"
)

// Shell runs a command line in sh with no input, writes both its streams to out, and returns its exit code.
// When ctx ends, so does all that the command started.
func Shell(ctx context.Context, dir string, env Env, command string, out io.Writer) (exit int, err error) {
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env.With("PWD="+dir), out, out
	cmd.SysProcAttr, cmd.WaitDelay = detached(), 2*time.Second
	cmd.Cancel = func() error { return terminateGroup(cmd.Process) }
	err = cmd.Run()
	if ctx.Err() != nil {
		return -1, ctx.Err()
	}
	// A server that it left behind may hold its output open, which is no failure.
	if _, ran := errors.AsType[*exec.ExitError](err); ran || errors.Is(err, exec.ErrWaitDelay) {
		return cmd.ProcessState.ExitCode(), nil
	}
	return 0, err
}
