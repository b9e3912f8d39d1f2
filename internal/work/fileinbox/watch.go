// Package fileinbox turns the files to-NAME.SCOPE.txt in the drop directory into mail, as Pane Handoff's users expect.
//
// An inbox file is first renamed to a copy (take.go), so that the next write cannot replace its text. Once its writer is done,
// the copy is queued and removed (post.go). Each step is logged in Pane Handoff's words (report.go).
// The package owns the tables dropped and log_lines.
package fileinbox

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/watch"
)

// pollEvery is the pace of scans where the directory cannot be watched.
const pollEvery = 200 * time.Millisecond

// watcher is what one scan of the drop directory leaves for the next.
type watcher struct {
	*delivery.Service
	taking     sync.Mutex           // It is held while files are renamed.
	copies     map[string]copyState // The copies were like this at the last scan.
	nextScanIn time.Duration

	flag     string // The log last said ACTIVE or INACTIVE.
	targets  map[team.Key]string
	lastEcho int64 // The courier's log has the lines up to this number.
	// These hold the lines about lasting states that the last scan and this one have logged.
	loggedBefore, loggedNow map[string]bool
}

// Watch is the courier's job. It takes files even while mail is off or halted, since the next write would replace them.
func Watch(ctx context.Context, service *delivery.Service) {
	w := &watcher{Service: service}
	w.lastEcho, _ = lastLineNumber(w.DB) // If this fails, the courier's log repeats some lines.
	changes := watch.On(ctx, w.Home.Events())
	writes := make(chan struct{}, 1)
	go w.takeOnWrites(ctx, writes, changes.Signal)
	watchDir := watchWrites(ctx, func() {
		select {
		case writes <- struct{}{}:
		default: // A signal is already waiting.
		}
	})
	lastError := ""
	for {
		w.nextScanIn = time.Minute
		if !watchDir(w.Home.Drop) {
			w.nextScanIn = pollEvery
		}
		if err := w.scan(); err != nil {
			w.scanWithin(time.Second)
			if err.Error() != lastError && ctx.Err() == nil {
				log.Printf("file inbox: %v", err)
			}
			lastError = err.Error()
		} else {
			lastError = ""
		}
		due := time.Now().Add(w.nextScanIn)
		changes.Rest(ctx, min(w.nextScanIn, restTime))
		if changes.Sleep(ctx, time.Until(due)) != nil {
			return
		}
	}
}

// restTime is the least time between two scans, unless a file is written. Most changes of the store concern no file.
const restTime = 500 * time.Millisecond

// takeOnWrites takes files as soon as they are written. It runs beside the scans, which may wait for the store while the next write comes.
func (w *watcher) takeOnWrites(ctx context.Context, writes <-chan struct{}, startScan func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-writes:
		}
		// The scan that follows meets the same error, and logs it.
		_ = fault.Caught(func() error {
			_, _, err := w.takeAll()
			return err
		})
		startScan()
	}
}

// watchWrites signals changes in the directory that watchDir was last given, which may have been made anew since.
// Every system has these events, and no poll is quick enough to take a file before the next write replaces it.
func watchWrites(ctx context.Context, signal func()) (watchDir func(dir string) bool) {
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

// scan takes and posts what has been written, and logs what has changed.
func (w *watcher) scan() error {
	w.loggedBefore, w.loggedNow = w.loggedNow, map[string]bool{}
	names, warnings, err := w.takeAll()
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		w.logOnce(scopeOf(warning.file), "WARN: %s", warning.text)
	}
	// The steps are independent, so each runs although another has failed.
	switchErr := w.reportSwitches(names)
	postErr := w.postAll(names)
	bindingErr := w.reportBindings()
	outcomeErr := w.reportOutcomes()
	echoErr := w.echo()
	return errors.Join(switchErr, postErr, bindingErr, outcomeErr, echoErr)
}

func (w *watcher) scanWithin(d time.Duration) { w.nextScanIn = min(w.nextScanIn, d) }

// logOnce logs a line about a lasting state, unless the last scan did. If that fails, the next scan tries again.
func (w *watcher) logOnce(scope, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !w.loggedNow[text] && !w.loggedBefore[text] {
		if err := logf(w.DB, scope, "%s", text); err != nil {
			return
		}
	}
	w.loggedNow[text] = true
}
