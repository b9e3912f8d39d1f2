package proc

import (
	"slices"

	"golang.org/x/sys/unix"
)

// Runs reports whether a process of this name exists, without starting one.
func Runs(name string) bool {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", unix.Getuid())
	return slices.ContainsFunc(all, func(k unix.KinfoProc) bool { return unix.ByteSliceToString(k.Proc.P_comm[:]) == name })
}
