// Package daemon finds, starts and stops the courier's process. What that process does is in package courier.
package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/home"
)

// LogFile is where the courier says what it does.
func LogFile(h home.Home) string { return h.Path("courier.log") }

// Running returns the courier's process, if one holds the lock. Its id is zero until it has written it there.
func Running(h home.Home) (id proc.ID, running bool) {
	if !files.Locked(h.CourierLock()) {
		return proc.ID{}, false
	}
	data, _ := os.ReadFile(h.CourierLock())
	if json.Unmarshal(data, &id) != nil || !id.Alive() {
		id = proc.ID{}
	}
	return id, true
}

// Ensure starts the courier if its lock is free, unless HANDOFF_COURIER is off. Mail flows at every hook without one.
func Ensure(h home.Home) error {
	if home.CourierOff(os.Getenv) {
		return nil
	}
	return spawn(h)
}

func spawn(h home.Home) error {
	lock, err := files.TryLock(h.CourierLock())
	if errors.Is(err, files.ErrLocked) {
		return nil
	}
	if err != nil {
		return err
	}
	_ = lock.Close()
	self, err := proc.Self()
	if err != nil {
		return err
	}
	_, err = proc.Detach([]string{self, "courier", "run"}, Environment(h), LogFile(h))
	return err
}

// Environment returns all the variables that a courier is given. Its first caller may be any agent of any project,
// whose variables must not decide where another's mail goes.
func Environment(h home.Home) proc.Env {
	return proc.Env(os.Environ()).Only("HOME", "HANDOFF_PORTABLE", "HANDOFF_TMP", "TZ").With(h.Env()...).
		With("PATH=/usr/local/bin:/opt/homebrew/bin:/usr/bin:/bin", "LANG=C.UTF-8")
}

// Start starts the courier unless it runs, and waits until it does.
func Start(ctx context.Context, h home.Home) (proc.ID, error) {
	var id proc.ID
	var spawnErr error
	var lastSpawn time.Time
	inTime := WaitUntil(ctx, func() bool {
		if id, _ = Running(h); id.PID != 0 {
			return true
		}
		// A courier that is still ending keeps the first new one from starting, so this tries again.
		if time.Since(lastSpawn) > time.Second {
			lastSpawn = time.Now()
			spawnErr = spawn(h)
		}
		return spawnErr != nil
	})
	if !inTime {
		return proc.ID{}, fault.Refuse("the courier did not start").WithHint("see why in %s", LogFile(h))
	}
	return id, spawnErr
}

// Stop ends the courier, and reports whether one was running. The next command or hook starts another.
func Stop(ctx context.Context, h home.Home) (bool, error) {
	var id proc.ID
	running := false
	WaitUntil(ctx, func() bool {
		id, running = Running(h)
		return id.PID != 0 || !running
	})
	if !running {
		return false, nil
	}
	if err := id.Terminate(); err != nil {
		return true, err
	}
	if id.PID == 0 || !WaitUntil(ctx, func() bool { return !id.Alive() }) {
		return true, fault.Refuse("the courier does not end").WithHint("see %s; its pid is in %s", LogFile(h), h.CourierLock())
	}
	return true, nil
}

// WaitUntil reports whether a condition came to hold within the time that a courier gets to start or stop.
func WaitUntil(ctx context.Context, met func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	for !met() {
		if watch.Pause(ctx, 10*time.Millisecond) != nil {
			return false
		}
	}
	return true
}
