// Package courier is the one background process of a home. It rings agents and answers their spools.
package courier

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/config"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/home"
)

// upkeepEvery is how often an idle courier checks its executable, its home and its log.
const upkeepEvery = 5 * time.Second

// Job is something that the courier does beside ringing, until ctx ends.
type Job func(ctx context.Context, o *delivery.Service)

var errReplaced = errors.New("the executable was replaced")

// Run is the courier. It returns at once if another runs, and else when ctx ends or its home is removed.
// When its executable is replaced it becomes the new one.
func Run(ctx context.Context, h home.Home, jobs ...Job) error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	// Next to nothing stays live, so by default most of its heap would be garbage that waits for a 4 MB threshold.
	debug.SetGCPercent(30)
	if err = serve(ctx, h, self, jobs); errors.Is(err, errReplaced) {
		return proc.Exec(self, []string{self, "courier", "run"}, os.Environ())
	}
	return err
}

func serve(ctx context.Context, h home.Home, self string, jobs []Job) error {
	if err := os.MkdirAll(h.Dir, 0o700); err != nil {
		return err
	}
	lock, err := takeLock(ctx, h)
	if lock == nil {
		return err
	}
	defer lock.Close()
	o, err := delivery.Open(h)
	if err != nil {
		return err
	}
	defer o.DB.Close()
	log.Printf("courier %d started", os.Getpid())

	ctx, stop := context.WithCancel(ctx)
	var work sync.WaitGroup
	defer work.Wait()
	defer stop()
	for _, job := range append([]Job{tendAll, prune}, jobs...) {
		work.Go(func() { keep(ctx, o, job) })
	}
	err = upkeep(ctx, h, self)
	log.Printf("courier %d ends: %v", os.Getpid(), err)
	if errors.Is(err, errReplaced) {
		return err
	}
	return nil
}

// keep starts a job afresh after a panic, which would otherwise end the ringing of every agent.
func keep(ctx context.Context, o *delivery.Service, job Job) {
	for pause := time.Second; ; pause = min(2*pause, time.Hour) {
		run, stop := context.WithCancel(ctx)
		err := fault.Caught(func() error { job(run, o); return nil })
		if stop(); err == nil {
			return
		}
		if log.Printf("a job starts again in %s: %v", pause, err); watch.Pause(ctx, pause) != nil {
			return
		}
	}
}

// takeLock tries a few times, since those who only ask whether a courier runs hold the lock for a moment.
func takeLock(ctx context.Context, h home.Home) (*os.File, error) {
	lock, err := files.TryLock(h.CourierLock())
	for try := 0; errors.Is(err, files.ErrLocked); try++ {
		if try == 10 || watch.Pause(ctx, 10*time.Millisecond) != nil {
			return nil, nil
		}
		lock, err = files.TryLock(h.CourierLock())
	}
	if err != nil {
		return nil, err
	}
	me, _ := proc.Get(os.Getpid())
	if err := errors.Join(lock.Truncate(0), json.NewEncoder(lock).Encode(me.ID)); err != nil {
		log.Printf("cannot record the courier's pid: %v", err)
	}
	return lock, nil
}

// upkeep returns why this courier should end.
func upkeep(ctx context.Context, h home.Home, self string) error {
	exe, _ := os.Stat(self)
	store, _ := os.Stat(h.Store())
	var logged int64
	for watch.Pause(ctx, upkeepEvery) == nil {
		if now, err := os.Stat(h.Store()); err != nil || !os.SameFile(store, now) {
			return errors.New("its store was removed")
		}
		// A file that has just been written may not be whole yet.
		if now, err := os.Stat(self); err == nil && time.Since(now.ModTime()).Abs() > time.Second && (!os.SameFile(exe, now) || !now.ModTime().Equal(exe.ModTime())) {
			return errReplaced
		}
		if info, err := os.Stat(daemon.LogFile(h)); err == nil && info.Size() != logged {
			logged = info.Size()
			files.Rotate(daemon.LogFile(h), config.LogLimit())
		}
	}
	return context.Cause(ctx)
}
