package courier

import (
	"context"
	"log"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/config"
	"handoff/internal/storage/store"
)

// pruneBatch keeps each transaction short enough that no hook waits for it.
const pruneBatch = 500

// prune deletes each scope's finished mail once it is older than mail.keep_days, at the start and then every hour.
func prune(ctx context.Context, o *delivery.Service) {
	for ok := true; ok; ok = watch.Pause(ctx, time.Hour) == nil {
		scopes, err := team.Scopes(o.DB)
		for _, scope := range scopes {
			days := 0 // settings that cannot be read may well say to keep everything
			if settings, err := config.Load(scope.Root); err == nil {
				days = settings.Mail.KeepDays
			}
			for n := pruneBatch; n == pruneBatch && days > 0 && err == nil && ctx.Err() == nil; {
				err = o.DB.Write(func(tx store.Q) (err error) {
					n, err = mail.Prune(tx, scope.Name, time.Now().AddDate(0, 0, -days), pruneBatch)
					return err
				})
				if n == pruneBatch {
					_ = watch.Pause(ctx, 200*time.Millisecond)
				}
			}
		}
		if err != nil {
			log.Printf("cannot prune: %v", err)
		}
	}
}
