//go:build unix

package rig

import (
	"os"
	"runtime"
	"syscall"
)

// ownSession keeps a program from the terminal that the tests run in.
func ownSession(uid int) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	if uid != 0 {
		attr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}
	}
	return attr
}

// PeakRSS returns the most memory, in bytes, that an ended process held.
func PeakRSS(state *os.ProcessState) int {
	peak := int(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}
