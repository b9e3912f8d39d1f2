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

// Repair repairs a damaged store, stopping the courier for it as often as a hook starts one.
func Repair(ctx context.Context, h home.Home) (r delivery.RepairResult, err error) {
	// Of two repairs the second must find the store sound. Where no lock can be made, the store has the better word on why.
	if lock, err := files.Lock(h.Path("repair.lock")); err == nil {
		defer lock.Close()
	}
	if damaged, err := store.IsDamaged(h); !damaged {
		return delivery.RepairResult{Broken: []string{}, Lost: []string{}}, err
	}
	daemon.WaitUntil(ctx, func() bool {
		if _, err = daemon.Stop(ctx, h); err == nil {
			r, err = delivery.Repair(h)
		}
		return !errors.Is(err, store.ErrInUse)
	})
	if errors.Is(err, store.ErrInUse) {
		err = fault.Refuse("%w, so nothing was changed", err).WithHint("end `handoff top`, `handoff log --follow` and whatever waits for mail, then run this again")
	}
	return r, err
}
