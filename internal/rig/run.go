package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// A Cmd is a program to run in a World.
type Cmd struct {
	Args  []string // the program, found on the World's PATH, and its arguments
	Stdin string
	Dir   string   // as for World.Path; the repository by default
	Env   []string // NAME=value, on top of the World's
}

// A Result is the output and the exit code of a program.
type Result struct {
	Stdout, Stderr string
	Code           int // -1 after a signal

	t    testing.TB
	args []string
}

func (r Result) String() string {
	return fmt.Sprintf("%q: exit %d\nstdout: %s\nstderr: %s", r.args, r.Code, tail(r.Stdout, 4000), tail(r.Stderr, 4000))
}

// Exits fails the test unless the program ended with this code.
func (r Result) Exits(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("want exit %d of %v", code, r)
	}
	return r
}

// OK demands exit 0, and returns standard output without its last line break.
func (r Result) OK() string {
	r.t.Helper()
	return strings.TrimSuffix(r.Exits(0).Stdout, "\n")
}

// JSON demands exit 0, and decodes standard output.
func (r Result) JSON(into any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.OK()), into); err != nil {
		r.t.Fatalf("%v in the output of %v", err, r)
	}
}

// Handoff runs the built binary in the repository.
func (w *World) Handoff(args ...string) Result {
	w.T.Helper()
	return w.Run("handoff", args...)
}

// Run runs any program in the repository.
func (w *World) Run(program string, args ...string) Result {
	w.T.Helper()
	return w.Do(Cmd{Args: append([]string{program}, args...)})
}

// Git runs git in the repository, demands success and returns its output.
func (w *World) Git(args ...string) string {
	w.T.Helper()
	return w.Run("git", args...).OK()
}

// Tmux is Git for a command to the World's tmux server.
func (w *World) Tmux(args ...string) string {
	w.T.Helper()
	return w.Run("tmux", args...).OK()
}

// Do runs a program to its end.
func (w *World) Do(c Cmd) Result {
	w.T.Helper()
	return w.Start(c).Wait()
}

// Command prepares a program for a caller who wants its pipes or its usage.
func (w *World) Command(c Cmd) *exec.Cmd {
	cmd := &exec.Cmd{
		Path: w.lookPath(c.Args[0]), Args: c.Args, Dir: w.Path(c.Dir), Env: append(w.Env(), c.Env...),
		SysProcAttr: ownSession(w.uid),
	}
	if c.Stdin != "" {
		cmd.Stdin = strings.NewReader(c.Stdin)
	}
	return cmd
}

func (w *World) lookPath(program string) string {
	if !strings.Contains(program, "/") {
		for _, dir := range filepath.SplitList(w.Getenv("PATH")) {
			if path := filepath.Join(dir, program); w.Exists(path) {
				return path
			}
		}
	}
	return program
}

// quietly runs a program whose failure does not matter.
func (w *World) quietly(args ...string) string {
	var out output
	cmd := w.Command(Cmd{Args: args, Dir: w.Root})
	cmd.Stdout, cmd.WaitDelay = &out, time.Second
	if cmd.Start() == nil {
		defer time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
	}
	return out.String()
}

// A Process is a program that runs in the background, at most until the test ends.
type Process struct {
	w              *World
	cmd            *exec.Cmd
	stdout, stderr output
	done           chan struct{}
}

// Start starts a program and does not wait for it.
func (w *World) Start(c Cmd) *Process {
	w.T.Helper()
	p := &Process{w: w, cmd: w.Command(c)}
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	p.start()
	return p
}

func (p *Process) start() {
	p.w.T.Helper()
	p.w.must(p.cmd.Start())
	p.done = make(chan struct{})
	go func() {
		_ = p.cmd.Wait()
		close(p.done)
	}()
	p.w.T.Cleanup(func() { p.Signal(os.Kill) })
}

// Pid returns the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Stdout returns what the process has written to standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what it has written to standard error so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Signal does nothing to a process that has ended.
func (p *Process) Signal(s os.Signal) { _ = p.cmd.Process.Signal(s) }

// Done reports whether it has ended and its output is closed.
func (p *Process) Done() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait waits until the process has ended and its output is closed.
func (p *Process) Wait() Result {
	p.w.T.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.w.T.Fatalf("%q, or a child that holds its output, still runs after %v\nstdout: %s\nstderr: %s",
			p.cmd.Args, Patience, p.Stdout(), p.Stderr())
	}
	if crash.MatchString(p.Stderr()) {
		p.w.T.Errorf("%q crashed:\n%s", p.cmd.Args, p.Stderr())
	}
	return Result{Stdout: p.Stdout(), Stderr: p.Stderr(), Code: p.cmd.ProcessState.ExitCode(), t: p.w.T, args: p.cmd.Args}
}

// output can be read while it is written.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
