package proc

import (
	"os"
	"strconv"
	"strings"
	"sync"
)

// bootID tells apart the start times, counted from boot, of two boots. It is empty without /proc.
var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

func get(pid int) (Info, bool) {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		if _, err := os.Stat("/proc/self/stat"); err != nil {
			return getByPS(pid)
		}
		return Info{}, false
	}
	stat := string(data)
	open, end := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	// The fields are those of proc_pid_stat(5), from the state on. The name ahead of them may hold spaces and brackets.
	f := strings.Fields(stat[end+1:])
	if open < 0 || end < open || len(f) < 20 {
		return Info{}, false
	}
	// While another thread calls exec, the first thread is a zombie although the process lives.
	zombie := f[0] == "Z" || f[0] == "X"
	if threads := number(f[17]); zombie && threads <= 1 {
		return Info{}, false
	}
	tty, _ := strconv.ParseUint(f[4], 10, 64)
	return Info{
		ID:   ID{PID: pid, Start: f[19] + " " + bootID()},
		Name: stat[open+1 : end], Stopped: f[0] == "T",
		Parent: number(f[1]), Group: number(f[2]), TTY: tty, Foreground: number(f[5]),
	}, true
}
