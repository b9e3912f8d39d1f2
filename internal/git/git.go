// Package git is the one door to the git program.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"handoff/internal/fault"
)

// Repo runs git in Dir, with Env added to the environment.
type Repo struct {
	Dir string
	Env []string
}

// Error is a git command that ran and failed.
type Error struct {
	Args   []string
	Exit   int
	Stderr string
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s: exit %d: %s", strings.Join(e.Args, " "), e.Exit, e.Stderr)
}

// ExitCode returns the exit code of the git command that caused err, or -1.
func ExitCode(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Exit
	}
	return -1
}

// With returns r with more environment variables.
func (r Repo) With(env ...string) Repo {
	return Repo{Dir: r.Dir, Env: slices.Concat(r.Env, env)}
}

// Run returns the command's output without its final newline.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	var out bytes.Buffer
	err := r.Pipe(ctx, nil, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// Pipe streams the command's input and output; either may be nil.
// It takes no optional lock, so it never gets in the way of an agent's commit.
func (r Repo) Pipe(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = r.Dir, stdin, stdout, &stderr
	cmd.Env = slices.Concat(slices.DeleteFunc(os.Environ(), redirects),
		[]string{"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}, r.Env)
	// Asked to end, git removes its lock files. Only then is the wait bounded, since a child such as ssh may keep the pipes open.
	cmd.Cancel = func() error {
		cmd.WaitDelay = time.Second
		return cmd.Process.Signal(syscall.SIGTERM)
	}
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &Error{Args: args, Exit: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	}
	if errors.Is(err, exec.ErrNotFound) {
		return fault.Refuse("git is not installed").Try("install git and put it on PATH")
	}
	return err
}

// redirects matches the variables, set inside git's own hooks, that would aim git at another worktree than Dir.
func redirects(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
		"GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}, name)
}

// Fields splits what a command printed with -z.
func Fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
