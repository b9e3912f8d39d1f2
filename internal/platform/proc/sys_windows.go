package proc

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

func device(string) uint64 { return 0 }

// Leader finds nothing: Windows has no terminal sessions.
func (p Info) Leader() (Info, bool) { return Info{}, false }

// Exec fails: Windows cannot replace a process.
func Exec(string, []string, []string) error { return errors.ErrUnsupported }

// CanWrite is true: no client's sandbox is supported on Windows.
func CanWrite(string) bool { return true }

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

func terminate(p *os.Process) error { return p.Kill() }

func closeInheritedOnExec() {}
