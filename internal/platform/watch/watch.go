// Package watch lets a process sleep until something changes in a few directories.
package watch

import (
	"context"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"handoff/internal/platform/proc"
)

// pollEvery is how often the watcher signals where the system cannot watch a directory.
const pollEvery = 200 * time.Millisecond

// Watcher signals on C after a change. Changes in a burst may share one signal, and a signal may have no cause.
type Watcher struct {
	C <-chan struct{}

	signal chan struct{}
	urgent chan struct{} // It ends a Rest.
	fs     *fsnotify.Watcher
	poll   func()
}

// On watches dirs until ctx ends.
func On(ctx context.Context, dirs ...string) *Watcher {
	w := &Watcher{signal: make(chan struct{}, 1), urgent: make(chan struct{}, 1)}
	w.C = w.signal
	w.poll = sync.OnceFunc(func() { go w.tick(ctx) })
	if !proc.Portable() {
		w.fs, _ = fsnotify.NewWatcher()
	}
	if w.fs != nil {
		go w.forward(ctx)
	}
	for _, dir := range dirs {
		w.Add(dir)
	}
	return w
}

// Add watches one more directory, or polls if it cannot.
func (w *Watcher) Add(dir string) {
	if w.fs == nil || w.fs.Add(dir) != nil {
		w.poll()
	}
}

// Signal wakes the sleeper as a change would, and also ends a Rest.
func (w *Watcher) Signal() {
	offer(w.urgent)
	offer(w.signal)
}

func offer(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default: // A signal is already waiting.
	}
}

// Rest lets changes gather for d, so that a loop makes one round for a burst of them. None is lost: the next Sleep sees it.
func (w *Watcher) Rest(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-w.urgent:
	case <-time.After(d):
	}
}

// Sleep waits for a signal, but no longer than limit. It returns ctx's error.
func (w *Watcher) Sleep(ctx context.Context, limit time.Duration) error {
	select {
	case <-ctx.Done():
	case <-w.C:
	case <-time.After(limit):
	}
	select {
	case <-w.urgent: // The round that follows serves it.
	default:
	}
	return ctx.Err()
}

func (w *Watcher) forward(ctx context.Context) {
	defer w.fs.Close()
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.fs.Events:
		case <-w.fs.Errors:
		}
		offer(w.signal)
	}
}

func (w *Watcher) tick(ctx context.Context) {
	for Pause(ctx, pollEvery) == nil {
		offer(w.signal)
	}
}

// Pause sleeps for d, or until ctx ends. It returns ctx's error.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
