package proc

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Detach starts a process that outlives us and inherits only env. Its output is appended to logPath.
func Detach(argv, env []string, logPath string) (pid int, err error) {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer log.Close()
	keepFilesToOurselves()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = env, string(filepath.Separator), log, log, detached()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() { _ = cmd.Wait() }()
	return cmd.Process.Pid, nil
}

// Terminate asks this very process to end. One that has already ended is no error.
func (id ID) Terminate() error {
	p, err := os.FindProcess(id.PID)
	if err != nil || !id.Alive() {
		return nil
	}
	return terminate(p)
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
	if onPath, err := exec.LookPath("handoff"); err == nil && filepath.IsAbs(onPath) && sameFile(onPath, exe) {
		return onPath, nil
	}
	return exe, nil
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

// Env is an environment, as NAME=VALUE.
type Env []string

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	for _, variable := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// Only returns the named variables.
func (e Env) Only(names ...string) Env { return e.filter(names, true) }

// Without returns all but the named variables.
func (e Env) Without(names ...string) Env { return e.filter(names, false) }

// With returns e with these NAME=VALUE set.
func (e Env) With(variables ...string) Env {
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		e = append(e.Without(name), variable)
	}
	return e
}

func (e Env) filter(names []string, keep bool) Env {
	return slices.DeleteFunc(append(Env{}, e...), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(names, name) != keep
	})
}

// Find looks a program up on this environment's PATH, and not on ours.
func (e Env) Find(program string) (string, error) {
	if filepath.Base(program) != program {
		return exec.LookPath(program)
	}
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %w", program, exec.ErrNotFound)
}
