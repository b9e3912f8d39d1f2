package files

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

func lock(f *os.File, m lockMode) error {
	var flags uint32
	if m&exclusive != 0 {
		flags = windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	if m&blocking == 0 {
		flags |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	// The locked byte lies far beyond the content, which others may then still read.
	err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: 1})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrLocked
	}
	return err
}

// keepOwner has nothing to do: a new file takes its rights from its folder.
func keepOwner(*os.File, os.FileInfo) {}
