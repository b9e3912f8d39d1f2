// Package git runs the git program, and reads the few files of a repository that are quicker to read than to ask for.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
)

// Repo runs git in Dir, with Env added to the environment.
type Repo struct {
	Dir string
	Env []string
	// Shielded runs git apart from the terminal, so that Ctrl-C does not stop it half way through writing files.
	Shielded bool

	config []string // keys and values in turn
}

// Error is a git command that ran and failed.
type Error struct {
	Args   []string
	Exit   int
	Stderr string
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s: exit %d: %s", subcommand(e.Args), e.Exit, e.Stderr)
}

// refusal adds a hint to the error. Git fails for causes in the user's repository or machine, so it is no internal fault.
func (e *Error) refusal() error {
	const usageError = 129
	switch {
	case e.Exit == usageError:
		return fault.Refuse("%w", e).WithHint("check that `git --version` is %s or later", OldestVersion)
	case strings.Contains(e.Stderr, "cannot lock references"): // With a reftable, git does not name its lock.
		return fault.Refuse("%w", e).WithHint("wait for the other git; if none runs, delete reftable/tables.list.lock in the git directory")
	case e.isFromFilter():
		return fault.Refuse("%w", e).WithHint("check that the filter's program, such as git-lfs or git-crypt, is on PATH and works")
	}
	return fault.Refuse("%w", e).WithHint("mend what git names, and run the command again")
}

// isFromFilter goes by git's whole phrases, since a file that git names may have the word filter in its name.
func (e *Error) isFromFilter() bool {
	phrases := []string{"clean filter ", "smudge filter ", "external filter ", "filter-process"}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(e.Stderr, phrase) })
}

// subcommand returns the first argument that is none of git's own options.
func subcommand(args []string) string {
	for i := 0; i < len(args); i++ {
		if args[i] == "-c" || args[i] == "-C" {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return args[i]
		}
	}
	return ""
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
	r.Env = slices.Concat(r.Env, env)
	return r
}

// WithConfig returns r with more of git's settings, each given as a key and then its value.
// They come after those that the environment already passes.
func (r Repo) WithConfig(pairs ...string) Repo {
	r.config = slices.Concat(r.config, pairs)
	return r
}

// environment returns the caller's environment with the variables and settings of r added.
func (r Repo) environment(caller proc.Env) proc.Env {
	env := slices.Concat(slices.DeleteFunc(caller, redirects), []string{"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0"}, r.Env)
	return AddConfig(env, r.config...)
}

// AddConfig returns an environment that passes more settings to every git, each given as a key and then its value.
func AddConfig(env proc.Env, pairs ...string) proc.Env {
	if len(pairs) == 0 {
		return env
	}
	env = slices.Clone(env)
	count, _ := strconv.Atoi(env.Get("GIT_CONFIG_COUNT")) // Unset means none.
	for pair := range slices.Chunk(pairs, 2) {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, pair[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, pair[1]))
		count++
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", count))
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
	cmd := proc.Tool(ctx, "git", args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = r.Dir, stdin, stdout, &stderr
	cmd.Env = r.environment(cmd.Env)
	if !runsHooks(args) {
		// We read some of git's messages. This keeps them in English, and leaves the rest of the locale to the user's filters.
		cmd.Env = append(cmd.Env, "LANGUAGE=en")
	}
	if r.Shielded {
		cmd.SysProcAttr = ownSession()
	}
	// Git removes its lock files on SIGTERM, but not on SIGKILL. After a cancellation the wait is bounded, since a child
	// such as ssh may keep the pipes open.
	cmd.Cancel = func() error {
		cmd.WaitDelay = time.Second
		return cmd.Process.Signal(syscall.SIGTERM)
	}
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if ctx.Err() != nil {
			return fmt.Errorf("git %s: %w", subcommand(args), ctx.Err())
		}
		failed := &Error{Args: args, Exit: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
		if !exit.Exited() {
			failed.Stderr = strings.TrimSpace(failed.Stderr + "\ngit was stopped by a " + exit.String())
		}
		return failed.refusal()
	}
	if errors.Is(err, exec.ErrNotFound) {
		return fault.Refuse("git is not installed").WithHint("install git and put it on PATH")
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
