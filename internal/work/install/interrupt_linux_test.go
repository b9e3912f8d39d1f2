package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"handoff/internal/rig"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
)

// verbVar makes this test program run one command in place of the tests, so that it can be killed.
const verbVar = "INSTALL_TEST_VERB"

func init() {
	verb := os.Getenv(verbVar)
	if verb == "" {
		return
	}
	// All of init runs on the first thread, which is the one that is traced. The lock keeps new threads from inheriting its filter.
	runtime.LockOSThread()
	if err := stopAtChanges(); err != nil {
		panic(err)
	}
	if err := run(os.Getenv("HOME"), verb); err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// run is uninstall, or setup from the copy of the program that verb names.
func run(dir, verb string) error {
	m := Machine{
		Dir: dir, Env: []string{"HOME=" + dir}, Home: home.Home{Dir: filepath.Join(dir, "state")},
		Handoff: "/opt/" + verb + "/handoff", OldNames: []string{"pane-inbox-await"},
	}
	plan, err := m.Uninstall()
	if verb != "uninstall" {
		plan, err = m.Setup(Options{Parts: []Part{Hooks, Permissions, MCP, Tmux, Compat}, Clients: []string{"codex"}, Tmux: config.Defaults().Tmux})
	}
	if err != nil {
		return err
	}
	if err := plan.Apply(context.Background()); err != nil {
		return err
	}
	for _, step := range plan.Steps {
		if step.Action == Keep {
			return fmt.Errorf("%s was passed over: %s", step.Path, step.Note)
		}
	}
	return nil
}

// interrupted runs a verb in another process, and calls strike just before that makes its nth change to the disk.
// It returns false if there were not so many.
func interrupted(t *testing.T, dir, verb string, n int, strike func(pid int) error) (struck bool) {
	runtime.LockOSThread() // Only the thread that started a process may trace it.
	defer runtime.UnlockOSThread()
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.SysProcAttr = []string{"HOME=" + dir, verbVar + "=" + verb}, &syscall.SysProcAttr{Ptrace: true}
	if err := cmd.Start(); errors.Is(err, syscall.EPERM) && os.Getenv("CI") == "" {
		t.Skip("this system does not allow ptrace")
	} else if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cmd.Process.Release() }()
	pid := cmd.Process.Pid
	for {
		var status unix.WaitStatus
		if _, err := unix.Wait4(pid, &status, 0, nil); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		if !status.Stopped() {
			return struck
		}
		signal := int(status.StopSignal())
		if status.StopSignal() == unix.SIGTRAP {
			signal = 0
			_ = unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACESECCOMP|unix.PTRACE_O_EXITKILL) // It may have been killed.
		}
		if status.TrapCause() == unix.PTRACE_EVENT_SECCOMP {
			if n--; n == 0 {
				if err := strike(pid); err != nil {
					t.Fatal(err)
				}
				struck = true
			}
		}
		_ = unix.PtraceCont(pid, signal) // It may have been killed.
	}
}

// stopAtChanges has the kernel stop this thread for its tracer before it writes to, moves, makes or removes a file.
func stopAtChanges() error {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // The number of the call comes first.
	for _, call := range []uint32{unix.SYS_WRITE, unix.SYS_RENAMEAT, unix.SYS_MKDIRAT, unix.SYS_UNLINKAT, unix.SYS_SYMLINKAT} {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_TRACE})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}

// contents maps each path in a home to its text, its link's target, or "folder". Of our own folder it has only what must not stay.
func contents(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, dir)
		switch {
		case err != nil:
			return err
		case name == "/state", name == "/state/"+lockFile:
		case name == "/state/setup.json":
			all[name] = "the ledger"
		case entry.IsDir():
			all[name] = "folder"
		case entry.Type() == fs.ModeSymlink:
			all[name], err = os.Readlink(path)
		default:
			var data []byte
			data, err = os.ReadFile(path)
			all[name] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// homeAfter makes a home with settings of the user's and an older tool's file, and runs these verbs in it.
func homeAfter(t *testing.T, verbs ...string) string {
	dir := t.TempDir()
	for name, text := range map[string]string{".codex/config.toml": "model = 'mine'", ".codex/hooks.json": "{ }", ".handoff/tmux.conf": "# an older tool's\n"} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for _, verb := range verbs {
		if err := run(dir, verb); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestTheNextRunFinishesOrUndoesAnInterruptedOne(t *testing.T) {
	rig.Slow(t)
	// The test waits for the disk thousands of times, which a folder in memory spares it.
	if unix.Access("/dev/shm", unix.W_OK) == nil {
		t.Setenv("TMPDIR", "/dev/shm")
	}
	t.Setenv("HOME", t.TempDir())
	strikes := map[string]func(int) error{
		"kill":      func(pid int) error { return unix.Kill(pid, unix.SIGKILL) },
		"full disk": func(pid int) error { return unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 8, Max: 8}, nil) },
	}
	want := map[string]map[string]string{"uninstall": contents(t, homeAfter(t)), "new": contents(t, homeAfter(t, "new"))}
	for name, verbs := range map[string][]string{"setup": {"new"}, "upgrade": {"old", "new"}, "uninstall": {"new", "uninstall"}} {
		before, verb := verbs[:len(verbs)-1], verbs[len(verbs)-1]
		for cause, strike := range strikes {
			t.Run(name+" "+cause, func(t *testing.T) {
				dir := homeAfter(t, before...)
				start := snapshot(t, dir)
				for step := 1; ; step++ {
					start()
					if !interrupted(t, dir, verb, step, strike) {
						if step < 10 {
							t.Fatalf("it ended after %d steps", step)
						}
						return
					}
					struck := snapshot(t, dir)
					for _, next := range [][]string{{"uninstall"}, {"new", "uninstall"}} {
						struck()
						for _, again := range next {
							err := run(dir, again)
							if got := contents(t, dir); err != nil || !maps.Equal(got, want[again]) {
								t.Fatalf("stopped at step %d, %s of %s gives (%v)\n%q\nand not\n%q", step, again, next, err, got, want[again])
							}
						}
					}
				}
			})
		}
	}
}

// snapshot returns a function that makes a folder again as it is now.
func snapshot(t *testing.T, dir string) (restore func()) {
	var steps []func() error
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			steps = append(steps, func() error { return os.Mkdir(path, 0o700) })
		case entry.Type() == fs.ModeSymlink:
			to, err := os.Readlink(path)
			steps = append(steps, func() error { return os.Symlink(to, path) })
			return err
		default:
			data, err := os.ReadFile(path)
			steps = append(steps, func() error { return os.WriteFile(path, data, 0o600) })
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return func() {
		err := os.RemoveAll(dir)
		for _, step := range steps {
			err = errors.Join(err, step())
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
