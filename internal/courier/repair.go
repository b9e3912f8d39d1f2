package courier

import (
	"context"
	"errors"

	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// Repair repairs a damaged store. It stops the courier for that, and does so again whenever a hook starts a new one.
func Repair(ctx context.Context, h home.Home) (delivery.RepairResult, error) {
	// The lock makes the second of two repairs find the store sound. If it cannot be made, opening the store explains why.
	if lock, err := files.Lock(h.Path("repair.lock")); err == nil {
		defer lock.Close()
	}
	damaged, err := store.IsDamaged(h)
	if !damaged {
		return delivery.RepairResult{Broken: []string{}, Lost: []string{}}, err
	}
	var result delivery.RepairResult
	daemon.WaitUntil(ctx, func() bool {
		result, err = stopAndRepair(ctx, h)
		return !errors.Is(err, store.ErrInUse)
	})
	if errors.Is(err, store.ErrInUse) {
		return result, fault.Refuse("%w, so nothing was changed", err).
			WithHint("end `handoff top`, `handoff log --follow` and whatever waits for mail, then run this again")
	}
	return result, err
}

func stopAndRepair(ctx context.Context, h home.Home) (delivery.RepairResult, error) {
	if _, err := daemon.Stop(ctx, h); err != nil {
		return delivery.RepairResult{}, err
	}
	return delivery.Repair(h)
}
