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
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

const (
	pruneEvery = time.Hour
	// Mail is deleted in small batches with a pause between them, so that no hook waits for the write lock.
	pruneBatch = 500
	prunePause = 200 * time.Millisecond
)

// prune is the job that deletes each scope's finished mail once it is older than mail.keep_days.
func prune(ctx context.Context, service *delivery.Service) {
	for {
		if err := pruneScopes(ctx, service.Home, service.DB, time.Now()); err != nil {
			log.Printf("cannot prune: %v", err)
		}
		if watch.Pause(ctx, pruneEvery) != nil {
			return
		}
	}
}

func pruneScopes(ctx context.Context, h home.Home, db *store.DB, now time.Time) error {
	scopes, err := team.Scopes(db)
	if err != nil {
		return err
	}
	for _, scope := range scopes {
		settings, err := config.Load(h, scope.Root)
		if err != nil || settings.Mail.KeepDays <= 0 {
			continue // Settings that cannot be read may well say to keep everything.
		}
		if err := pruneScope(ctx, db, scope.Name, now.AddDate(0, 0, -settings.Mail.KeepDays)); err != nil {
			return err
		}
	}
	return nil
}

func pruneScope(ctx context.Context, db *store.DB, scope string, before time.Time) error {
	for ctx.Err() == nil {
		var deleted int
		err := db.Write(func(tx store.Q) (err error) {
			deleted, err = mail.Prune(tx, scope, before, pruneBatch)
			return err
		})
		if err != nil || deleted < pruneBatch {
			return err
		}
		_ = watch.Pause(ctx, prunePause) // The loop's condition notices the end of ctx.
	}
	return nil
}
