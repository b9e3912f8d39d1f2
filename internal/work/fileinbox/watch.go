// Package fileinbox is the file inbox: it turns to-NAME.SCOPE.txt in the drop directory into mail, and logs what it does.
package fileinbox

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
)

// pollEvery is the pace where the directory cannot be watched.
const pollEvery = 200 * time.Millisecond

// watcher is the inbox's state between two looks.
type watcher struct {
	*delivery.Service
	taking      sync.Mutex
	flag        string
	targets     map[team.Key]string
	echoed      int64
	said, still map[string]bool  // the lines about lasting states, at the last look and at this one
	seen        map[string]sight // the copies, as they were at the last look
	again       time.Duration    // when to look next
}

// Watch is the courier's job. It takes files even while mail is off or halted, since the next write would replace them.
func Watch(ctx context.Context, o *delivery.Service) {
	w := &watcher{Service: o}
	w.echoed, _ = store.First(o.DB, store.Column[int64], "SELECT coalesce(max(n), 0) FROM log_lines")
	changes := watch.On(ctx, o.Home.Events())
	// Files are taken apart from the rest, which may wait for the store while the next write comes.
	writes := make(chan struct{}, 1)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-writes:
				_ = fault.Caught(func() error { _, _, err := w.takeAll(); return err }) // the next look says what is wrong
				changes.Signal()
			}
		}
	}()
	watch := watchWrites(ctx, func() {
		select {
		case writes <- struct{}{}:
		default:
		}
	})
	lastErr := ""
	for ok := true; ok; ok = changes.Sleep(ctx, w.again) == nil {
		if w.again = time.Minute; !watch(o.Home.Drop) {
			w.again = pollEvery
		}
		err := w.look()
		if err != nil {
			w.soon(time.Second)
		}
		if text := fmt.Sprint(err); text != lastErr && ctx.Err() == nil {
			if lastErr = text; err != nil {
				log.Printf("file inbox: %v", err)
			}
		}
	}
}

// watchWrites signals changes in the directory that watch was last given, which may have been made anew since.
// Every system has these events, and no poll is quick enough to take a file before the next write replaces it.
func watchWrites(ctx context.Context, signal func()) (watch func(dir string) bool) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return func(string) bool { return false }
	}
	go func() {
		defer events.Close()
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-events.Events:
			case <-events.Errors:
			}
			signal()
		}
	}()
	watchCloses := closeEvents(ctx, signal)
	return func(dir string) bool {
		watchCloses(dir)
		return events.Add(dir) == nil
	}
}

func (w *watcher) look() error {
	w.said, w.still = w.still, map[string]bool{}
	names, warnings, err := w.takeAll()
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		w.once(scopeOf(warning.file), "WARN: %s", warning.text)
	}
	return errors.Join(w.reportSwitches(names), w.postAll(names), w.reportBindings(), w.reportFates(), w.echo())
}

// list returns the names in dir, in order, without its subdirectories.
func list(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (w *watcher) soon(d time.Duration) { w.again = min(w.again, d) }

// once logs a line about a state, unless the last look did.
func (w *watcher) once(scope, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	w.still[text] = w.still[text] || w.said[text] || say(w.DB, scope, "%s", text) == nil
}
