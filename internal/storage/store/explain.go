package store

import (
	"errors"
	"io/fs"
	"syscall"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"handoff/internal/platform/fault"
	"handoff/internal/storage/home"
)

var errEmpty = errors.New("the file is empty")

// IsDamage reports whether an error comes of a damaged store.
func IsDamage(err error) bool {
	return codeOf(err) == codes.SQLITE_CORRUPT || codeOf(err) == codes.SQLITE_NOTADB || errors.Is(err, errEmpty)
}

// codeOf returns SQLite's primary result code, or 0 for another kind of error.
func codeOf(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

// explain turns what a user can mend into a refusal, and passes anything else on.
func explain(h home.Home, err error) error {
	if _, explained := errors.AsType[*fault.Error](err); err == nil || explained {
		return err
	}
	switch code := codeOf(err); {
	case IsDamage(err):
		return fault.Refuse("the store %s is damaged, and was left as it is: %w", h.Store(), err).
			WithHint("run `handoff repair`, which keeps it aside and goes on with all that can still be read")
	case code == codes.SQLITE_FULL, errors.Is(err, syscall.ENOSPC):
		return fault.Refuse("the disk that holds %s is full, so nothing was stored", h.Dir).
			WithHint("free some space and run the command again")
	case code == codes.SQLITE_READONLY, code == codes.SQLITE_CANTOPEN, code == codes.SQLITE_PERM,
		errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOTDIR):
		return fault.Refuse("the store %s is read-only here, so nothing was stored: %w", h.Store(), err).
			WithHint("make %s a writable directory, or point HANDOFF_HOME at one; "+
				"a sandboxed agent needs the spool that `handoff start` and `handoff run` grant it", h.Dir)
	case code == codes.SQLITE_BUSY:
		return fault.Refuse("another process keeps the store %s locked, so nothing was stored", h.Store()).
			WithHint("close any program that has it open, and run the command again")
	case code == codes.SQLITE_IOERR:
		return fault.Refuse("cannot use the store %s: %w", h.Store(), err).WithHint("check that its disk is local, healthy and not full")
	}
	return err
}
