//go:build unix

package proc

import (
	"os"
	"syscall"
)

func terminateGroup(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGTERM) }
