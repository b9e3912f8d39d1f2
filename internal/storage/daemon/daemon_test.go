package daemon

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func newHome(t *testing.T) home.Home { return home.Home{Dir: t.TempDir(), Drop: t.TempDir()} }

// holdLock takes the courier's lock in the name of a process.
func holdLock(t *testing.T, h home.Home, id proc.ID) {
	lock, err := files.TryLock(h.CourierLock())
	fixture.Must(t, err)
	t.Cleanup(func() { _ = lock.Close() })
	fixture.Must(t, json.NewEncoder(lock).Encode(id))
}

func idOf(t *testing.T, pid int) proc.ID {
	info, _ := proc.Get(pid)
	if info.PID != pid {
		t.Fatalf("the process %d cannot be seen", pid)
	}
	return info.ID
}

func TestAPidInALockThatNobodyHoldsIsNoCourier(t *testing.T) {
	h := newHome(t)
	data, err := json.Marshal(idOf(t, os.Getpid()))
	fixture.Must(t, err)
	fixture.Write(t, h.CourierLock(), string(data))
	if id, running := Running(h); running || id.PID != 0 {
		t.Errorf("it runs as %v", id)
	}
	if stopped, err := Stop(t.Context(), h); stopped || err != nil {
		t.Errorf("stopping it gives %v, %v", stopped, err)
	}
}

func TestAPidThatWasUsedAgainIsNeverEnded(t *testing.T) {
	h := newHome(t)
	earlier := idOf(t, os.Getpid())
	earlier.Start = "earlier"
	holdLock(t, h, earlier)
	if id, running := Running(h); !running || id.PID != 0 {
		t.Errorf("it is %v, and running is %v", id, running)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Stop(ended, h); err == nil {
		t.Error("a courier that still holds its lock counts as stopped")
	}
}

func TestNoSecondCourierIsStartedBesideOneThatRuns(t *testing.T) {
	t.Setenv("HANDOFF_COURIER", "")
	h, self := newHome(t), idOf(t, os.Getpid())
	holdLock(t, h, self)
	fixture.Must(t, Ensure(h))
	id, err := Start(t.Context(), h)
	fixture.Must(t, err)
	fixture.Want(t, "the courier", id, self)
	fixture.Want(t, "a new one has begun its log", files.Exists(LogFile(h)), false)
}

func TestNoCourierIsStartedWhileItIsSwitchedOff(t *testing.T) {
	t.Setenv("HANDOFF_COURIER", "off")
	h := newHome(t)
	fixture.Must(t, Ensure(h))
	fixture.Want(t, "one has begun its log", files.Exists(LogFile(h)), false)
}

func TestStopEndsTheProcessThatTheLockNames(t *testing.T) {
	courier := exec.CommandContext(t.Context(), "sleep", "600")
	fixture.Must(t, courier.Start())
	h, id := newHome(t), idOf(t, courier.Process.Pid)
	go func() { _ = courier.Wait() }()
	holdLock(t, h, id)
	stopped, err := Stop(t.Context(), h)
	if !stopped || err != nil || id.Alive() {
		t.Errorf("stopping it gives %v, %v, and alive is %v", stopped, err, id.Alive())
	}
}

func TestTheCourierInheritsNothingOfItsFirstCallersProject(t *testing.T) {
	t.Setenv("HANDOFF_SCOPE", "shop")
	t.Setenv("API_KEY", "made-up")
	t.Setenv("PATH", "/project/bin")
	t.Setenv("TZ", "UTC")
	h := newHome(t)
	env := Environment(h)
	fixture.Want(t, "the caller's variables", env.Get("HANDOFF_SCOPE")+env.Get("API_KEY"), "")
	fixture.Want(t, "it has the caller's PATH", env.Get("PATH") == "/project/bin", false)
	fixture.Want(t, "its home and zone", []string{env.Get("HANDOFF_HOME"), env.Get("TZ")}, []string{h.Dir, "UTC"})
}
