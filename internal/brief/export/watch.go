package export

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"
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

	tick      = 50 * time.Millisecond
	watchWait = time.Minute
)

// Watcher is the state of a project's watcher.
type Watcher struct {
	Running   bool   `json:"running"`
	PID       int    `json:"pid,omitempty"`
	StartedAt string `json:"started_at,omitempty"`
	LastScan  string `json:"last_scan,omitempty"`
	Pending   int    `json:"changes_since_regen"`
	Rewrites  int    `json:"total_regenerations"`
}

// WatcherStatus reports on the project's watcher. One that is still at its first scan has no PID yet.
func WatcherStatus(p *brief.Project) (w Watcher) {
	if !files.Exists(p.Path(lockFile)) || config.RefuseLinks(p.Path(lockFile)) != nil {
		return w
	}
	lock, err := files.TryLock(p.Path(lockFile))
	if err == nil {
		_ = lock.Close()
	} else if errors.Is(err, files.ErrLocked) {
		_ = project.ReadJSON(p.Path(stateFile), &w)
		w.Running = true
	}
	return w
}

func prepareWatch(p *brief.Project) error {
	session, err := p.Session()
	if err != nil {
		return err
	}
	if session == nil {
		return fault.Refuse("%s has no session to watch", p.Root).Coded("E101").WithHint("run `handoff init`")
	}
	if d := p.Config.Daemon; d.DebounceMS < 1 || d.ChangeThreshold < 1 {
		return fault.Refuse("the debounce and the threshold must be 1 or more").WithHint("run `handoff watch --debounce 2000 --threshold 3`")
	}
	return project.Prepare(p.Root)
}

// StartWatcher runs Watch in the background, and returns once it has seen the files as they are.
func StartWatcher(ctx context.Context, p *brief.Project) (w Watcher, err error) {
	if err := prepareWatch(p); err != nil {
		return w, err
	}
	self, err := proc.Self()
	if err != nil {
		return w, err
	}
	pid, err := proc.Detach([]string{self, "watch", "--no-detach", "--dir", p.Root, "--debounce", strconv.Itoa(p.Config.Daemon.DebounceMS),
		"--threshold", strconv.Itoa(p.Config.Daemon.ChangeThreshold)}, os.Environ(), p.Path(logFile))
	if err != nil {
		return w, err
	}
	await(ctx, watchWait, func() bool {
		_, alive := proc.Get(pid) // Windows cannot tell
		return WatcherStatus(p).PID == pid || !alive && runtime.GOOS != "windows"
	})
	if w = WatcherStatus(p); !w.Running {
		return w, fault.Refuse("the watcher did not start").WithHint("read %s", p.Path(logFile))
	}
	return w, nil
}

// StopWatcher ends the watcher, if there is one, and waits until it has gone.
func StopWatcher(ctx context.Context, p *brief.Project) error {
	if await(ctx, watchWait, func() bool {
		if !WatcherStatus(p).Running {
			return true
		}
		_ = os.Remove(p.Path(pidFile))
		return false
	}) {
		return nil
	}
	return fault.Refuse("the watcher has not stopped yet").Exits(fault.WaitEnded).WithHint("run `handoff watch --status`")
}

// await reports whether done came to hold in time. It asks less often the longer it has waited.
func await(ctx context.Context, limit time.Duration, done func() bool) bool {
	for began := time.Now(); !done(); {
		waited := time.Since(began)
		if waited >= limit {
			return false
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(min(limit-waited, max(tick, min(time.Second/2, waited/2)))):
		}
	}
	return true
}

// Watch rewrites HANDOFF.md once enough files have changed and then rested, until it is stopped.
// It asks git and not the system's file events, so it obeys every ignore file and holds no handle per file.
func Watch(ctx context.Context, p *brief.Project, log func(format string, args ...any)) error {
	if err := prepareWatch(p); err != nil {
		return err
	}
	var lock *os.File
	var err error
	// Somebody who asks for the status holds the lock for an instant.
	await(ctx, time.Second, func() bool { lock, err = files.TryLock(p.Path(lockFile)); return err == nil })
	if errors.Is(err, files.ErrLocked) {
		return fault.Refuse("%s already has a watcher", p.Root).WithHint("run `handoff watch --stop`")
	} else if err != nil {
		return project.Unwritable(err)
	}
	defer lock.Close()
	forget := func() { _, _ = os.Remove(p.Path(pidFile)), os.Remove(p.Path(stateFile)) }
	forget()
	defer forget()
	if err := files.Write(p.Path(pidFile), []byte(strconv.Itoa(os.Getpid())), 0o644); err != nil {
		return project.Unwritable(err)
	}
	defer register(p.Root)()
	w := &watch{root: p.Root, settings: p.Config.Daemon, log: log,
		Watcher: Watcher{Running: true, PID: os.Getpid(), StartedAt: brief.Timestamp(time.Now())}}
	log("Watching %s (PID: %d)", p.Root, w.PID)
	for lastError := ""; ; {
		pause, err := w.look(ctx)
		if err != nil && ctx.Err() == nil && err.Error() != lastError {
			lastError = err.Error()
			log("%s %s", brief.Timestamp(time.Now()), lastError)
		}
		if await(ctx, pause, func() bool { return !files.Exists(p.Path(pidFile)) }) || ctx.Err() != nil {
			return nil
		}
	}
}

type watch struct {
	Watcher
	root     string
	settings config.Daemon
	log      func(format string, args ...any)
	seen     map[string]string // each changed file's version at the last look
	written  time.Time
}

// look scans once, rewrites the brief if that is due, and says how long to wait.
func (w *watch) look(ctx context.Context) (pause time.Duration, err error) {
	began := time.Now()
	pause = time.Duration(w.settings.DebounceMS) * time.Millisecond
	p, err := brief.Open(ctx, w.root)
	if err != nil {
		return pause, err
	}
	defer p.Close()
	events, err := w.scan(ctx, p)
	w.Pending, w.LastScan = w.Pending+events, brief.Timestamp(began)
	switch rest := time.Duration(w.settings.MaxRegenIntervalMS)*time.Millisecond - time.Since(w.written); {
	case err != nil || events > 0:
	case w.Pending < w.settings.ChangeThreshold:
		// While nothing happens, a large project is scanned more rarely.
		pause = max(pause, min(50*time.Since(began), 5*pause))
	case !w.written.IsZero() && rest > 0:
		pause = max(pause, rest)
	default:
		err = w.rewrite(ctx, p)
	}
	return pause, errors.Join(err, project.WriteJSON(p.Path(stateFile), w.Watcher))
}

// scan counts the files that changed since the last scan, but for dotfiles.
func (w *watch) scan(ctx context.Context, p *brief.Project) (events int, err error) {
	changed, _, err := p.CurrentChanges(ctx, "", brief.ChangeOptions{Only: func(path string) bool { return !strings.Contains("/"+path, "/.") }})
	if err != nil {
		return 0, err
	}
	now := map[string]string{}
	for _, f := range changed {
		if now[f.Path] = f.Version(); w.seen != nil && w.seen[f.Path] != now[f.Path] {
			events++
		}
		delete(w.seen, f.Path)
	}
	events, w.seen = events+len(w.seen), now
	return events, nil
}

func (w *watch) rewrite(ctx context.Context, p *brief.Project) error {
	w.written = time.Now()
	session, err := p.Session()
	if err != nil {
		return err
	}
	res, err := Run(ctx, p, Options{Message: cmp.Or(session, &brief.Session{}).LastMessage})
	if err != nil {
		return err
	}
	w.Pending, w.Rewrites = 0, w.Rewrites+1
	w.log("%s Exported to %s: %s", brief.Timestamp(w.written), res.Path, strings.Join(append([]string{res.Changes.String()}, res.Remarks...), "; "))
	return nil
}
