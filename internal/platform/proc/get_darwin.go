package proc

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// States of a process, from sys/proc.h.
const (
	stopped = 4
	zombie  = 5
)

func get(pid int) (Info, bool) {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(k.Proc.P_pid) != pid || k.Proc.P_stat == zombie {
		return Info{}, false
	}
	info := Info{
		ID:   ID{PID: pid, Start: fmt.Sprintf("%d.%06d", k.Proc.P_starttime.Sec, k.Proc.P_starttime.Usec)},
		Name: unix.ByteSliceToString(k.Proc.P_comm[:]), Stopped: k.Proc.P_stat == stopped,
		Parent: int(k.Eproc.Ppid), Group: int(k.Eproc.Pgid), Foreground: int(k.Eproc.Tpgid),
	}
	if k.Eproc.Tdev != -1 {
		info.TTY = uint64(k.Eproc.Tdev)
	}
	return info, true
}
