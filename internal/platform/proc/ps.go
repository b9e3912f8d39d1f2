package proc

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// psStart marks a start time that came from ps, which cannot be compared with the kernel's own.
const psStart = "ps "

func ps(args ...string) string {
	cmd := exec.Command("ps", args...)
	cmd.Env = append(os.Environ(), "LC_ALL=C", "TZ=UTC")
	out, _ := cmd.Output()
	return string(out)
}

func getByPS(pid int) (Info, bool) {
	f := strings.Fields(ps("-o", "ppid=", "-o", "pgid=", "-o", "tpgid=", "-o", "tty=", "-o", "stat=", "-o", "lstart=", "-o", "comm=",
		"-p", strconv.Itoa(pid)))
	if len(f) < 11 {
		return Info{}, false
	}
	state := f[4]
	hasOtherThreads := strings.Contains(state, "l")
	if state[0] == 'Z' && !hasOtherThreads {
		return Info{}, false
	}
	return Info{
		ID:     ID{PID: pid, Start: psStart + strings.Join(f[5:10], " ")},
		Parent: number(f[0]), Group: number(f[1]), Foreground: number(f[2]),
		TTY: device("/dev/" + f[3]), Stopped: state[0] == 'T', Name: strings.Join(f[10:], " "),
	}, true
}

// Args returns a process's arguments. Where only ps knows them, one that holds a space is split.
func Args(pid int) []string {
	if data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline"); err == nil && !Portable() {
		return strings.Split(strings.TrimRight(string(data), "\x00"), "\x00")
	}
	return strings.Fields(ps("-ww", "-o", "args=", "-p", strconv.Itoa(pid)))
}

// Childless reports whether a process is known to have no child.
func Childless(pid int) bool {
	parents := strings.Fields(ps("-A", "-o", "ppid="))
	return len(parents) > 0 && !slices.Contains(parents, strconv.Itoa(pid))
}

func number(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}

// OpenFiles returns the real paths that a process has open, or nil if they cannot be told.
func OpenFiles(pid int) (paths []string) {
	dir := "/proc/" + strconv.Itoa(pid) + "/fd/"
	if open, err := os.ReadDir(dir); err == nil && !Portable() {
		for _, fd := range open {
			if path, err := os.Readlink(dir + fd.Name()); err == nil {
				paths = append(paths, path)
			}
		}
		return paths
	}
	out, _ := exec.Command("/usr/sbin/lsof", "-Fn", "-p", strconv.Itoa(pid)).Output()
	for line := range strings.SplitSeq(string(out), "\n") {
		if path, named := strings.CutPrefix(line, "n"); named {
			paths = append(paths, path)
		}
	}
	return paths
}
