package export

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"

	"handoff/internal/brief"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
	"handoff/internal/storage/project"
)

// A watcher holds lockFile for as long as it lives, and ends when pidFile goes. So no signal is ever
// sent to a pid that may have been reused.
const (
	lockFile  = "daemon.lock"
	pidFile   = "daemon.pid"
	logFile   = "daemon.log"
	stateFile = "watcher.json"
)

// watcherTimeout is how long a watcher may take to start or to stop.
const watcherTimeout = time.Minute

// Watcher is the state of a project's watcher.
type Watcher struct {
	Running   bool   `json:"running"`
	PID       int    `json:"pid,omitempty"`
	StartedAt string `json:"started_at,omitempty"`
	LastScan  string `json:"last_scan,omitempty"`
	Pending   int    `json:"changes_since_regen"`
	Rewrites  int    `json:"total_regenerations"`
}

// WatchAction is what to do about a project's watcher.
type WatchAction int

// The actions.
const (
	// WatchReport changes nothing.
	WatchReport WatchAction = iota
	// WatchStart starts a watcher in the background, unless one runs.
	WatchStart
	// WatchStop ends the watcher, if one runs.
	WatchStop
	// WatchInForeground makes this process the watcher, until it is stopped.
	WatchInForeground
)

// WatchOptions is the input of ControlWatcher.
type WatchOptions struct {
	Action WatchAction
	// DebounceMS and Threshold override the settings.
	DebounceMS, Threshold *int
	// Log receives the lines of a watcher in the foreground, which needs it.
	Log func(format string, args ...any) `json:"-"`
}

// WatchResult is the state of the watcher before and after an action.
type WatchResult struct{ Before, After Watcher }

// ControlWatcher takes one action. A watcher that it starts gets the environment env.
func ControlWatcher(ctx context.Context, p *brief.Project, env proc.Env, options WatchOptions) (WatchResult, error) {
	if options.DebounceMS != nil {
		p.Config.Daemon.DebounceMS = *options.DebounceMS
	}
	if options.Threshold != nil {
		p.Config.Daemon.ChangeThreshold = *options.Threshold
	}
	before := WatcherStatus(p)
	switch {
	case options.Action == WatchInForeground:
		return WatchResult{Before: before}, runWatcher(ctx, p, options.Log)
	case options.Action == WatchStop && before.Running:
		return WatchResult{Before: before}, stopWatcher(ctx, p)
	case options.Action == WatchStart && !before.Running:
		after, err := startWatcher(ctx, p, env)
		return WatchResult{Before: before, After: after}, err
	}
	return WatchResult{Before: before, After: before}, nil
}

// WatcherStatus reports on the project's watcher. One that is still at its first scan has no PID yet.
func WatcherStatus(p *brief.Project) Watcher {
	if !files.Exists(p.Path(lockFile)) || config.RefuseLinks(p.Path(lockFile)) != nil {
		return Watcher{}
	}
	lock, err := files.TryLock(p.Path(lockFile))
	if errors.Is(err, files.ErrLocked) {
		var w Watcher
		_ = project.ReadJSON(p.Path(stateFile), &w) // The first scan writes this file.
		w.Running = true
		return w
	}
	if err != nil {
		return Watcher{}
	}
	_ = lock.Close()
	return Watcher{}
}

// prepareWatcher refuses a project that cannot be watched, and makes the folder for the watcher's files.
func prepareWatcher(p *brief.Project) error {
	session, err := p.Session()
	if err != nil {
		return err
	}
	if session == nil {
		return fault.Refuse("%s has no session to watch", p.Root).Coded("E101").WithHint("run `handoff init`")
	}
	if settings := p.Config.Daemon; settings.DebounceMS < 1 || settings.ChangeThreshold < 1 {
		return fault.Refuse("the debounce and the threshold must be 1 or more").WithHint("run `handoff watch --debounce 2000 --threshold 3`")
	}
	return project.Prepare(p.Root)
}

// startWatcher starts a watcher in the background, and returns once that has seen the files as they are.
func startWatcher(ctx context.Context, p *brief.Project, env proc.Env) (Watcher, error) {
	if err := prepareWatcher(p); err != nil {
		return Watcher{}, err
	}
	self, err := proc.Self()
	if err != nil {
		return Watcher{}, fmt.Errorf("find this program: %w", err)
	}
	command := []string{
		self, "watch", "--no-detach", "--dir", p.Root,
		"--debounce", strconv.Itoa(p.Config.Daemon.DebounceMS),
		"--threshold", strconv.Itoa(p.Config.Daemon.ChangeThreshold),
	}
	pid, err := proc.Detach(command, env, p.Path(logFile))
	if err != nil {
		return Watcher{}, fmt.Errorf("start the watcher: %w", err)
	}
	waitUntil(ctx, watcherTimeout, func() bool {
		_, alive := proc.Get(pid)
		hasExited := !alive && runtime.GOOS != "windows" // On Windows, proc.Get finds no process at all.
		return hasExited || WatcherStatus(p).PID == pid
	})
	w := WatcherStatus(p)
	if !w.Running {
		return w, fault.Refuse("the watcher did not start").WithHint("read %s", p.Path(logFile))
	}
	return w, nil
}

// stopWatcher ends the watcher, if there is one, and waits until it has gone.
func stopWatcher(ctx context.Context, p *brief.Project) error {
	stopped := waitUntil(ctx, watcherTimeout, func() bool {
		if !WatcherStatus(p).Running {
			return true
		}
		// The file is removed on every round, since a watcher that is just starting may not have written it yet.
		_ = os.Remove(p.Path(pidFile))
		return false
	})
	if !stopped {
		return fault.Refuse("the watcher has not stopped yet").Exits(fault.WaitEnded).WithHint("run `handoff watch --status`")
	}
	return nil
}

// waitUntil reports whether done came to hold within the limit. It asks less often the longer it has waited.
func waitUntil(ctx context.Context, limit time.Duration, done func() bool) bool {
	const shortestPause, longestPause = 50 * time.Millisecond, 500 * time.Millisecond
	began := time.Now()
	for !done() {
		waited := time.Since(began)
		if waited >= limit {
			return false
		}
		pause := min(max(waited/2, shortestPause), longestPause, limit-waited)
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
	}
	return true
}
