// Package rig runs handoff and real clients away from the machine's own
// settings, terminals and network. It serves tests and benchmarks only.
package rig

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The test binary runs up to three times: outside the seal, as the seal's
// first process, and as the tests. These variables are all that it hands on.
const (
	envStage  = "RIG_STAGE"
	envDir    = "RIG_DIR"
	envSource = "RIG_SOURCE"
	envCache  = "RIG_CACHE"
	envOpen   = "RIG_UNSEALED"

	stageInit  = "init"
	stageTests = "tests"
)

// scratch is not /tmp, which Codex's sandbox leaves writable.
const scratch = "/var/tmp"

// Main is a package's TestMain. It builds handoff, then runs the tests with an
// empty environment and, where the system allows, in namespaces of their own:
// loopback is the only network, and whatever they start ends with them.
func Main(m interface{ Run() int }) { run(m, true) }

// Seal is Main for tests that call packages, and so need no binary.
func Seal(m interface{ Run() int }) {
	// A fuzzing worker talks to its parent over open files, which the seal would not pass on.
	if slices.Contains(os.Args, "-test.fuzzworker") {
		os.Exit(m.Run())
	}
	run(m, false)
}

func run(m interface{ Run() int }, withBinary bool) {
	if runtime.GOOS == "windows" {
		fmt.Fprintln(os.Stderr, "rig: these tests need tmux and a POSIX shell: run them in WSL")
		os.Exit(1)
	}
	switch os.Getenv(envStage) {
	case stageTests:
		if err := preferPinned(); err != nil {
			fmt.Fprintln(os.Stderr, "rig:", err)
			os.Exit(1)
		}
		os.Exit(m.Run())
	case stageInit:
		os.Exit(runInit())
	}
	code, err := runOutside(withBinary)
	if err != nil {
		fmt.Fprintln(os.Stderr, "rig:", err)
		code = 1
	}
	os.Exit(code)
}

func runOutside(withBinary bool) (int, error) {
	dir, err := scratchDir("rig")
	if err != nil {
		return 0, err
	}
	defer removeAll(dir)
	env, err := prepare(dir, withBinary)
	if err != nil {
		return 0, err
	}
	code, err := runSealed(env)
	if err == nil {
		return code, nil
	}
	fmt.Fprintf(os.Stderr, "rig: no namespaces here (%v): going on with an empty environment and scratch homes only\n", err)
	return exitCode(again(append(env, envStage+"="+stageTests, envOpen+"="+err.Error())).Run())
}

// prepare does what needs the real environment, and returns the sealed one.
func prepare(dir string, withBinary bool) ([]string, error) {
	out, err := exec.Command("go", "env", "GOMOD", "GOCACHE", "GOMODCACHE", "GOFLAGS").Output()
	if err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	goEnv := strings.Split(string(out), "\n")
	source := filepath.Dir(goEnv[0])
	if withBinary {
		if err := goBuild(source, "./cmd/handoff", filepath.Join(dir, "handoff")); err != nil {
			return nil, err
		}
	}
	if err := linkPrograms(filepath.Join(dir, "path"), systemPrograms()); err != nil {
		return nil, err
	}
	for _, sub := range []string{"home", "tmp"} {
		if err := os.Mkdir(filepath.Join(dir, sub), 0o700); err != nil {
			return nil, err
		}
	}
	env := []string{
		envDir + "=" + dir,
		envSource + "=" + source,
		envCache + "=" + filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache")), "handoff-dev"),
		"HOME=" + dir + "/home", "TMPDIR=" + dir + "/tmp", "TMUX_TMPDIR=" + dir + "/tmp", "PATH=" + dir + "/path",
		"GOCACHE=" + goEnv[1], "GOMODCACHE=" + goEnv[2], "GOFLAGS=" + goEnv[3], "GOPROXY=off",
	}
	for _, name := range []string{"CI", "UPDATE", "GORACE", envTmux, envGate} {
		env = append(env, name+"="+os.Getenv(name))
	}
	return env, nil
}

// goBuild builds as `make build` does, so that what is measured is what ships.
func goBuild(dir, pkg, to string, flags ...string) error {
	cmd := exec.Command("go", append(append([]string{"build", "-trimpath", "-ldflags=-s -w", "-o", to}, flags...), pkg)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return nil
}

// again prepares to run this test binary again, with the same arguments and another environment.
func again(env []string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		self = os.Args[0]
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, os.Stdout, os.Stderr
	return cmd
}

// exitCode tells a program that ran and failed from one that did not run.
func exitCode(err error) (int, error) {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}

// scratchDir has a short name, since a socket's path is limited to about 100 bytes.
func scratchDir(prefix string) (string, error) {
	dir, err := os.MkdirTemp(scratch, prefix)
	if err != nil {
		return "", err
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// removeAll also removes folders that a test made read-only.
func removeAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}

// Source returns a path in this repository.
func Source(elem ...string) string {
	return filepath.Join(os.Getenv(envSource), filepath.Join(elem...))
}

// noteSources reads the product's folders. `go test` caches a result by what
// the test read, and cannot see that the binary was built from them.
var noteSources = sync.OnceFunc(func() {
	for _, dir := range []string{"cmd", "internal", "go.mod"} {
		_ = filepath.WalkDir(Source(dir), func(string, fs.DirEntry, error) error { return nil })
	}
})

// Need skips a test that cannot run here, saying why. Under CI=true it fails.
func Need(t testing.TB, ok bool, why string) {
	t.Helper()
	switch {
	case ok:
	case os.Getenv("CI") == "true":
		t.Fatalf("cannot run, and CI allows no skip: %s", why)
	default:
		t.Skipf("cannot run here: %s", why)
	}
}

// NeedProgram is Need for programs of the system, such as zsh.
func NeedProgram(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		_, err := exec.LookPath(name)
		Need(t, err == nil, name+" is not installed; `make test` installs what the tests need")
	}
}

// NeedSeal is Need for a test that must have the namespaces.
func NeedSeal(t testing.TB) {
	t.Helper()
	why := os.Getenv(envOpen)
	Need(t, why == "", "no namespaces: "+why)
}

const smallDisk = "disk"

// SmallDisk returns an empty folder on a file system of 4 MiB, of which there is one.
func SmallDisk(t testing.TB) string {
	t.Helper()
	NeedSeal(t)
	dir, err := os.MkdirTemp(filepath.Join(os.Getenv(envDir), smallDisk), "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { removeAll(dir) })
	return dir
}
