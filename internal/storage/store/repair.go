package store

import (
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

// ErrInUse is Repair's answer while another process has the store open.
var ErrInUse = errors.New("another process has the store open")

// IsDamaged reads the whole store, and reports whether any of it is damaged.
func IsDamaged(h home.Home) (bool, error) {
	result, err := checkIntegrity(h)
	switch {
	case errors.Is(err, ErrAbsent):
		return false, nil
	case IsDamage(err):
		return true, nil
	case err != nil:
		return false, err
	}
	return result != "ok", nil
}

func checkIntegrity(h home.Home) (string, error) {
	db, err := Peek(h, time.Minute)
	if err != nil {
		return "", err
	}
	defer db.Close()
	return First(db, Column[string], "PRAGMA integrity_check(1)")
}

// SalvageResult is what became of a damaged store.
type SalvageResult struct {
	Kept   string   // This folder has its files.
	Broken []string // These tables could not be read to their end.
}

// Repair keeps the store aside, and puts in its place one with every row that can still be read. mend makes those rows
// agree with each other. Until the last step the damaged store stays where it is, so no command ever finds an empty one.
func Repair(h home.Home, mend func(tx Q, s SalvageResult) error) error {
	lock, err := files.TryLock(useLockFile(h))
	if errors.Is(err, files.ErrLocked) {
		return ErrInUse
	}
	if err != nil {
		return explain(h, err)
	}
	defer lock.Close()
	var s SalvageResult
	if s.Kept, err = keepAside(h); err != nil {
		return explain(h, err)
	}
	// The old store is read-only, so that closing it does not fold its log in.
	// writable_schema makes SQLite read on in a file that is cut short.
	old, err := sql.Open("sqlite", fileURI(h.Store(), "mode=ro&_pragma=writable_schema(1)"))
	if err != nil {
		return err
	}
	path, err := build(h, func(tx Q) (err error) {
		if s.Broken, err = salvage(old, tx); err != nil {
			return err
		}
		return mend(tx, s)
	})
	_ = old.Close()
	if err != nil {
		_ = os.RemoveAll(s.Kept) // The store itself is still there.
		return explain(h, err)
	}
	return explain(h, install(h, path))
}

// keepAside copies the store's files to a new folder, and returns it.
func keepAside(h home.Home) (dir string, err error) {
	if err := os.MkdirAll(h.Path("damaged"), 0o700); err != nil {
		return "", err
	}
	if dir, err = os.MkdirTemp(h.Path("damaged"), time.Now().Format(time.DateOnly)+"-"); err != nil {
		return "", err
	}
	for _, path := range []string{h.Store(), h.Store() + "-wal"} {
		if err := files.Copy(path, filepath.Join(dir, filepath.Base(path))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			_ = os.RemoveAll(dir)
			return "", err
		}
	}
	return dir, nil
}
