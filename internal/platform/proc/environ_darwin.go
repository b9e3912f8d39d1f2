package proc

import "golang.org/x/sys/unix"

func environOf(pid int) []string {
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return nil
	}
	return environInArgs(data)
}
