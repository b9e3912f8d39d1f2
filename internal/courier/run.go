// Package courier is the one background process of a home. It runs the loops that jobs.go lists.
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
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/home"
)

// Start starts the courier's process unless it runs, and waits until it does. It first opens the store as any command in dir
// would, so that a store which cannot be used is explained to the caller and not only in the courier's log.
func Start(ctx context.Context, h home.Home, dir string, env proc.Env) (proc.ID, error) {
	request, err := delivery.OpenRequest(h, "", dir, env)
	if err != nil {
		return proc.ID{}, err
	}
	defer request.DB.Close()
	return daemon.Start(ctx, h)
}

// Run is the courier. It returns at once if another runs, and else when ctx ends or its home is removed.
// When its executable is replaced it becomes the new one.
func Run(ctx context.Context, h home.Home) error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	// The courier keeps very little in memory, so by default most of its heap would be garbage below the 4 MB threshold.
	debug.SetGCPercent(30)
	err = serve(ctx, h, self)
	if errors.Is(err, errReplaced) {
		return proc.Exec(self, []string{self, "courier", "run"}, os.Environ())
	}
	return err
}

func serve(ctx context.Context, h home.Home, self string) error {
	if err := os.MkdirAll(h.Dir, 0o700); err != nil {
		return err
	}
	lock, err := takeLock(ctx, h)
	if errors.Is(err, files.ErrLocked) {
		return nil
	}
	if err != nil {
		return err
	}
	defer lock.Close()
	service, err := delivery.Open(h)
	if err != nil {
		return err
	}
	defer service.DB.Close()
	service.DB.KeepStatements()
	log.Printf("courier %d started", os.Getpid())
	// Starting ran code of every library and command, most of which the courier never needs again.
	if err := proc.ReleaseCode(); err != nil {
		log.Printf("the pages of start-up code stay resident: %v", err)
	}

	ctx, stop := context.WithCancel(ctx)
	var work sync.WaitGroup
	defer work.Wait()
	defer stop()
	for _, run := range jobs() {
		work.Go(func() { supervise(ctx, service, run) })
	}
	err = upkeep(ctx, h, self)
	log.Printf("courier %d ends: %v", os.Getpid(), err)
	if errors.Is(err, errReplaced) {
		return err
	}
	return nil
}

// supervise runs a job, and starts it afresh after a panic, which would otherwise end the ringing of every agent.
func supervise(ctx context.Context, service *delivery.Service, run job) {
	for pause := time.Second; ; pause = min(2*pause, time.Hour) {
		jobCtx, stop := context.WithCancel(ctx)
		err := fault.Caught(func() error {
			run(jobCtx, service)
			return nil
		})
		stop()
		if err == nil {
			return
		}
		log.Printf("a job starts again in %s: %v", pause, err)
		if watch.Pause(ctx, pause) != nil {
			return
		}
	}
}

// takeLock takes the courier's lock and writes this process's id into it. It returns files.ErrLocked if another courier runs.
// It tries a few times, since a command that only asks whether a courier runs holds the lock for a moment.
func takeLock(ctx context.Context, h home.Home) (*os.File, error) {
	const retries, pause = 10, 10 * time.Millisecond
	lock, err := files.TryLock(h.CourierLock())
	for try := 0; try < retries && errors.Is(err, files.ErrLocked); try++ {
		if watch.Pause(ctx, pause) != nil {
			break
		}
		lock, err = files.TryLock(h.CourierLock())
	}
	if err != nil {
		return nil, err
	}
	if err := writeProcessID(lock); err != nil {
		log.Printf("cannot record the courier's pid: %v", err)
	}
	return lock, nil
}

func writeProcessID(lock *os.File) error {
	if err := lock.Truncate(0); err != nil {
		return err
	}
	self, _ := proc.Get(os.Getpid())
	return json.NewEncoder(lock).Encode(self.ID)
}
