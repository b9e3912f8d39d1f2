package proc

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"handoff/internal/platform/files"
)

// Detach starts a process that outlives us and inherits only env. Its output is appended to logPath.
func Detach(argv, env []string, logPath string) (pid int, err error) {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer log.Close()
	closeInheritedOnExec()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = env, string(filepath.Separator), log, log, detached()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() { _ = cmd.Wait() }()
	return cmd.Process.Pid, nil
}

// Terminate asks the process to end. One that has already ended is no error.
func (id ID) Terminate() error {
	p, err := os.FindProcess(id.PID)
	if err != nil || !id.Alive() {
		return nil
	}
	return terminate(p)
}

// Kill ends the process at once, if it is still the same one.
func (id ID) Kill() error {
	p, err := os.FindProcess(id.PID)
	if err != nil || !id.Alive() {
		return nil //nolint:nilerr // A process that cannot be found has ended.
	}
	return p.Kill()
}

// Output runs a program found on env's PATH, and returns what it printed on both streams.
func Output(ctx context.Context, dir string, env []string, argv ...string) (string, error) {
	path, err := Env(env).Find(argv[0])
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, path, argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, env, time.Second
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Self returns a path to this program that stays valid when it is upgraded: the one on PATH, links
// unresolved, if that is this program.
func Self() (string, error) {
	exe, err := os.Executable()
	if err != nil {
		return "", err
	}
	if onPath, err := exec.LookPath("handoff"); err == nil && filepath.IsAbs(onPath) && files.Same(onPath, exe) {
		return onPath, nil
	}
	return exe, nil
}
