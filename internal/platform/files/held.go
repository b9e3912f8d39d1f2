package files

import (
	"errors"
	"os"
)

// Held reports whether the exclusive lock on an open file is held through another handle. Unlike Locked, it creates
// nothing, and two callers never take each other for the holder.
func Held(f *os.File) bool { return errors.Is(lock(f, 0), ErrLocked) }
