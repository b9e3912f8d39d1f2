package proc

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os/exec"
	"time"
)

// graceTime is how long the processes of a command that is being ended have to tidy up.
const graceTime = 2 * time.Second

// runVar marks the processes of one command, so that those which leave its process group can still be found.
const runVar = "HANDOFF_RUN"

// Shell runs a command line in sh with no input, writes both its streams to out, and returns its exit code.
// started is told the id of its process group. When ctx ends, or this process dies, so does all that the command started.
func Shell(ctx context.Context, dir string, env Env, command string, out io.Writer, started func(group int)) (exit int, err error) {
	mark := rand.Text()
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env.With("PWD="+dir, runVar+"="+mark), out, out
	cmd.SysProcAttr, cmd.WaitDelay = detached(), graceTime
	cmd.Cancel = func() error { return endProcessTree(cmd.Process, mark) }
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	release, err := endWhenWeDie(cmd.Process)
	if err != nil {
		_ = endProcessTree(cmd.Process, mark)
		_ = cmd.Wait()
		return 0, err
	}
	defer release()
	started(cmd.Process.Pid)

	err = cmd.Wait()
	if ctx.Err() != nil {
		return -1, ctx.Err()
	}
	// A server that it left behind may hold its output open, which is no failure.
	if _, ran := errors.AsType[*exec.ExitError](err); ran || errors.Is(err, exec.ErrWaitDelay) {
		return cmd.ProcessState.ExitCode(), nil
	}
	return 0, err
}
