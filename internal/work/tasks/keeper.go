package tasks

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/platform/awake"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
	"handoff/internal/work/workspace"
)

// KeeperCommand is the hidden command that runs Keep.
const KeeperCommand = "keep-run"

const (
	// keeperPause is the least time between two looks at the store, and courierEvery the most between two at the courier.
	keeperPause  = time.Second
	courierEvery = 3 * time.Second
	// unclaimedFor is how long a keeper waits for its run, in case the command that started it was killed.
	unclaimedFor = time.Minute
)

// withKeeper starts a keeper in the caller's environment, and has record give it to the run. The one before it then ends by itself.
func withKeeper(ctx context.Context, r *delivery.Request, record func(tx store.Q, keeper proc.ID) error) error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	env := workspace.EnvFor(r, nil).With(r.Home.Env()...)
	pid, err := proc.Detach([]string{self, KeeperCommand, "--", r.Scope}, env, daemon.LogFile(r.Home))
	if err != nil {
		return fmt.Errorf("start the run's keeper: %w", err)
	}
	keeper, started := proc.Get(pid)
	// A process shows its environment a moment after it has started.
	if !started || !daemon.WaitUntil(ctx, func() bool { return keeper.Environ() != nil }) {
		_ = keeper.Terminate()
		return fault.Refuse("the process that keeps your environment for the run did not start").WithHint("see why in %s", daemon.LogFile(r.Home))
	}
	if err := r.DB.Write(func(tx store.Q) error { return record(tx, keeper.ID) }); err != nil {
		_ = keeper.Terminate() // If this fails, it ends by itself.
		return err
	}
	return nil
}

// keeper is the state of Keep.
type keeper struct {
	home     home.Home
	scope    string
	env      proc.Env
	self     proc.ID
	wasNamed bool // A run has had this process as its keeper. That run may have ended since.
	moving   bool
	awake    awake.Hold
}

// Keep is a run's keeper. The scheduler reads the person's environment from this process, so that none of it is stored.
// It also starts the courier again if that dies, and keeps the machine awake while tasks move.
// It returns when the run ends or has another keeper.
func Keep(ctx context.Context, r *delivery.Request, scope string) error {
	self, _ := proc.Get(os.Getpid())
	k := &keeper{home: r.Home, scope: scope, env: r.Env, self: self.ID}
	defer k.setMoving(false)
	changes := watch.On(ctx, r.Home.Events())
	if !k.awaitRun(ctx, changes) {
		return nil
	}
	for stale := false; files.Exists(k.home.Store()); {
		if stale {
			isKeeper, err := k.look()
			if err == nil && !isKeeper {
				return nil
			}
			stale = err != nil
		}
		if err := daemon.Ensure(k.home); err != nil {
			log.Printf("keeper: start the courier: %v", err)
		}
		select {
		case <-changes.C:
			stale = true
			_ = watch.Pause(ctx, keeperPause) // The next round sees the context end.
		case <-time.After(courierEvery):
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

// awaitRun reports whether a run comes to name this process, as the command that started it is about to record.
func (k *keeper) awaitRun(ctx context.Context, changes *watch.Watcher) bool {
	for deadline := time.Now().Add(unclaimedFor); time.Now().Before(deadline); {
		if isKeeper, _ := k.look(); isKeeper { // A store that cannot be read is tried again.
			return true
		}
		if k.wasNamed || changes.Sleep(ctx, keeperPause) != nil {
			return false
		}
	}
	return false
}

// look reports whether this process is the keeper of an open run. The store is closed again, so that it can be repaired.
func (k *keeper) look() (bool, error) {
	db, err := store.Peek(k.home, time.Second)
	if errors.Is(err, store.ErrAbsent) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer db.Close()
	view, err := task.Load(db, k.scope)
	if err != nil {
		return false, err
	}
	if view.Run.Keeper == k.self {
		k.wasNamed = true
	}
	if !view.Run.IsOpen() || view.Run.Keeper != k.self {
		return false, nil
	}
	k.setMoving(!view.Run.Stalled && slices.ContainsFunc(view.Tasks, needsMachine))
	return true, nil
}

// needsMachine is false for a task that waits for people, as a pull request may for days.
func needsMachine(t *task.Task) bool {
	return t.State != task.Waiting && t.Stage != task.StagePull && !t.NeedsPerson()
}

func (k *keeper) setMoving(moving bool) {
	if moving == k.moving {
		return
	}
	k.moving = moving
	if moving {
		k.awake = awake.Take(k.env, "tasks are being worked on")
	} else {
		k.awake.Release()
	}
}
