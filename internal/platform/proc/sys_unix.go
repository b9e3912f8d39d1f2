//go:build unix

package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func device(path string) uint64 {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return 0
	}
	return uint64(stat.Rdev) //nolint:unconvert // narrower on macOS
}

// Leader returns the first process on p's terminal, which lasts as long as its pane or window.
func (p Info) Leader() (Info, bool) {
	sid, err := unix.Getsid(p.PID)
	if err != nil {
		return Info{}, false
	}
	return Get(sid)
}

// Exec replaces this process, keeping its pid, with another program. It returns only on failure.
func Exec(path string, argv, env []string) error { return syscall.Exec(path, argv, env) }

// CanWrite reports whether files can be made in dir, which a sandbox may forbid whatever its mode says.
func CanWrite(dir string) bool { return unix.Access(dir, unix.W_OK) == nil }

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func terminate(p *os.Process) error { return p.Signal(syscall.SIGTERM) }

// closeInheritedOnExec stops the files that we were handed from reaching a child, where an open pipe would keep our caller waiting.
func closeInheritedOnExec() {
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd := number(entry.Name()); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}
