//go:build unix

package files

import (
	"errors"
	"os"
	"syscall"
)

func lock(f *os.File, m lockMode) error {
	how := syscall.LOCK_SH
	if m&exclusive != 0 {
		how = syscall.LOCK_EX
	}
	if m&blocking == 0 {
		how |= syscall.LOCK_NB
	}
	for {
		err := syscall.Flock(int(f.Fd()), how)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return ErrLocked
		}
		if !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// keepOwner ignores a failure, since only root can give a file to another user.
func keepOwner(f *os.File, old os.FileInfo) {
	if st, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(st.Uid), int(st.Gid))
	}
}
