package export

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"handoff/internal/brief"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
	"handoff/internal/storage/project"
)

// runWatcher rewrites HANDOFF.md once enough files have changed and then rested, until it is stopped.
// It asks git and not the system's file events, so it obeys every ignore file and holds no handle for each file.
func runWatcher(ctx context.Context, p *brief.Project, log func(format string, args ...any)) error {
	if err := prepareWatcher(p); err != nil {
		return err
	}
	lock, err := lockWatcher(ctx, p)
	if err != nil {
		return err
	}
	defer lock.Close()
	removeWatcherFiles(p) // A watcher that was killed has left them.
	defer removeWatcherFiles(p)
	if err := files.Write(p.Path(pidFile), []byte(strconv.Itoa(os.Getpid())), 0o644); err != nil {
		return project.Unwritable(err)
	}
	unregister := register(p.Home, p.Root)
	defer unregister()

	loop := &watchLoop{
		Watcher:  Watcher{Running: true, PID: os.Getpid(), StartedAt: brief.Timestamp(time.Now())},
		home:     p.Home,
		root:     p.Root,
		settings: p.Config.Daemon,
		log:      log,
	}
	log("Watching %s (PID: %d)", p.Root, loop.PID)
	lastError := ""
	for {
		pause, err := loop.round(ctx)
		if err != nil && ctx.Err() == nil && err.Error() != lastError {
			lastError = err.Error()
			log("%s %s", brief.Timestamp(time.Now()), lastError)
		}
		stopped := waitUntil(ctx, pause, func() bool { return !files.Exists(p.Path(pidFile)) })
		if stopped || ctx.Err() != nil {
			return nil
		}
	}
}

// lockWatcher tries for a second, since whoever asks for the status holds the lock for an instant.
func lockWatcher(ctx context.Context, p *brief.Project) (*os.File, error) {
	var lock *os.File
	var err error
	waitUntil(ctx, time.Second, func() bool {
		lock, err = files.TryLock(p.Path(lockFile))
		return err == nil
	})
	if errors.Is(err, files.ErrLocked) {
		return nil, fault.Refuse("%s already has a watcher", p.Root).WithHint("run `handoff watch --stop`")
	}
	if err != nil {
		return nil, project.Unwritable(err)
	}
	return lock, nil
}

func removeWatcherFiles(p *brief.Project) {
	_ = os.Remove(p.Path(pidFile))
	_ = os.Remove(p.Path(stateFile))
}

// watchLoop is what a running watcher keeps between its rounds.
type watchLoop struct {
	Watcher
	home     home.Home
	root     string
	settings config.Daemon
	log      func(format string, args ...any)
	// versions holds the version of each changed file at the last scan. It is nil before the first.
	versions map[string]string
	// edited holds the files that the last scan found to differ from the one before.
	edited      map[string]bool
	lastRewrite time.Time
}

// round scans once, rewrites the brief if that is due, saves the state, and says how long to wait.
func (w *watchLoop) round(ctx context.Context) (time.Duration, error) {
	began := time.Now()
	p, err := brief.Open(ctx, w.home, w.root)
	if err != nil {
		return w.debounce(), err
	}
	defer p.Close()
	w.LastScan = brief.Timestamp(began)
	pause, workErr := w.scanAndRewrite(ctx, p, began)
	saveErr := project.WriteJSON(p.Path(stateFile), w.Watcher) // The state is saved even after a failure.
	return pause, errors.Join(workErr, saveErr)
}

func (w *watchLoop) scanAndRewrite(ctx context.Context, p *brief.Project, began time.Time) (time.Duration, error) {
	isVisible := func(path string) bool { return !strings.Contains("/"+path, "/.") }
	changed, _, err := p.CurrentChanges(ctx, "", brief.ChangeOptions{Only: isVisible})
	if err != nil {
		return w.debounce(), err
	}
	versions := map[string]string{}
	for _, f := range changed {
		versions[f.Path] = f.Version()
	}
	edits := w.countEdits(versions)
	pause, due := w.plan(edits, time.Since(began), time.Now())
	if !due {
		return pause, nil
	}
	return pause, w.rewrite(ctx, p)
}

func (w *watchLoop) debounce() time.Duration {
	return time.Duration(w.settings.DebounceMS) * time.Millisecond
}

// countEdits returns how many files differ from the last scan, and adds them to Pending. The first scan finds none.
// A file that has not rested since it was added is not added again, since a scan may meet it half written.
func (w *watchLoop) countEdits(versions map[string]string) int {
	previous := w.versions
	w.versions = versions
	if previous == nil {
		return 0
	}
	edited := map[string]bool{}
	for path, version := range versions {
		if previous[path] != version {
			edited[path] = true
		}
	}
	for path := range previous {
		if _, stillChanged := versions[path]; !stillChanged {
			edited[path] = true
		}
	}
	for path := range edited {
		if !w.edited[path] {
			w.Pending++
		}
	}
	w.edited = edited
	return len(edited)
}

// plan says whether a rewrite is due after a scan that found so many edits, and how long to wait for the next scan.
func (w *watchLoop) plan(edits int, scanTime time.Duration, now time.Time) (pause time.Duration, due bool) {
	pause = w.debounce()
	if edits > 0 {
		return pause, false
	}
	if w.Pending < w.settings.ChangeThreshold {
		// While nothing happens, a large project is scanned more rarely.
		return max(pause, min(50*scanTime, 5*pause)), false
	}
	earliest := w.lastRewrite.Add(time.Duration(w.settings.MaxRegenIntervalMS) * time.Millisecond)
	if now.Before(earliest) {
		return max(pause, earliest.Sub(now)), false
	}
	return pause, true
}

func (w *watchLoop) rewrite(ctx context.Context, p *brief.Project) error {
	w.lastRewrite = time.Now()
	session, err := p.Session()
	if err != nil {
		return err
	}
	var options Options
	if session != nil {
		options.Message = session.LastMessage
	}
	result, err := Run(ctx, p, options)
	if err != nil {
		return err
	}
	w.Pending = 0
	w.Rewrites++
	outcome := append([]string{result.Changes.String()}, result.Remarks...)
	w.log("%s Exported to %s: %s", brief.Timestamp(w.lastRewrite), result.Path, strings.Join(outcome, "; "))
	return nil
}
