package fileinbox

import (
	"context"
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"handoff/internal/platform/proc"
)

// closeEvents signals whenever a writer closes a file in the directory that watch was given.
func closeEvents(ctx context.Context, signal func()) (watch func(dir string)) {
	if proc.Portable() {
		return func(string) {}
	}
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return func(string) {} // An open file is also checked now and then.
	}
	events := os.NewFile(uintptr(fd), "inotify")
	context.AfterFunc(ctx, func() { _ = events.Close() })
	go func() {
		buffer := make([]byte, 4096)
		for {
			if _, err := events.Read(buffer); err != nil {
				return
			}
			signal()
		}
	}()
	return func(dir string) { _, _ = unix.InotifyAddWatch(fd, dir, unix.IN_CLOSE_WRITE) }
}

// openForWriting asks for a read lease, which Linux denies while anyone has the file open for writing.
// Unlike an event, that also tells of a writer who began before the courier did.
func openForWriting(path string) (open, known bool) {
	if proc.Portable() {
		return false, false
	}
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false, false
	}
	defer func() { _ = unix.Close(fd) }()
	if _, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK); err == nil {
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK)
		return false, true
	}
	// Network file systems deny every lease with the same error, so there it proves nothing.
	return true, errors.Is(err, unix.EAGAIN) && isOnLocalDisk(fd)
}

func isOnLocalDisk(fd int) bool {
	var system unix.Statfs_t
	if unix.Fstatfs(fd, &system) != nil {
		return false
	}
	network := []uint32{unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC}
	return !slices.Contains(network, uint32(system.Type))
}
