//go:build unix

package proc

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// endProcessTree asks all that a command has started to end, and kills what is left after graceTime.
func endProcessTree(leader *os.Process, mark string) error {
	members := processTree(leader.Pid, mark)
	signal := func(sig syscall.Signal) {
		_ = syscall.Kill(-leader.Pid, sig)
		for _, p := range members {
			// Those in the group have had the signal, and many programs take a second one as an order to skip tidying up.
			if p.Group != leader.Pid && p.Alive() {
				_ = syscall.Kill(p.PID, sig)
			}
		}
	}
	signal(syscall.SIGTERM)
	for began := time.Now(); time.Since(began) < graceTime && slices.ContainsFunc(members, Info.Alive); {
		time.Sleep(20 * time.Millisecond)
	}
	members = append(members, processTree(leader.Pid, mark)...)
	signal(syscall.SIGKILL)
	return nil
}

// processTree returns the processes that are in a leader's session or carry its mark, and their descendants.
func processTree(leader int, mark string) (members []Info) {
	parents := parentsOfAll()
	var pids []int
	for pid := range parents {
		session, _ := unix.Getsid(pid)
		if session == leader || Env(environOf(pid)).Get(runVar) == mark {
			pids = append(pids, pid)
		}
	}
	for i := 0; i < len(pids); i++ {
		for pid, parent := range parents {
			if parent == pids[i] && !slices.Contains(pids, pid) {
				pids = append(pids, pid)
			}
		}
	}
	for _, pid := range pids {
		if p, ok := Get(pid); ok {
			members = append(members, p)
		}
	}
	return members
}

// parentsOfAll maps each process to its parent.
func parentsOfAll() map[int]int {
	parents := map[int]int{}
	entries, err := os.ReadDir("/proc")
	if err == nil && !Portable() {
		for _, entry := range entries {
			if p, ok := Get(number(entry.Name())); ok {
				parents[p.PID] = p.Parent
			}
		}
		return parents
	}
	for line := range strings.Lines(ps("-A", "-o", "pid=", "-o", "ppid=")) {
		if fields := strings.Fields(line); len(fields) == 2 {
			parents[number(fields[0])] = number(fields[1])
		}
	}
	return parents
}

// endWhenWeDie starts a watcher that ends a leader's group if this process dies before it calls release. A client that
// times a command out may kill us outright, and nothing would then hold the command to its time limit.
func endWhenWeDie(leader *os.Process) (release func(), err error) {
	const script = `read -r line || { kill -s TERM -- "-$1"; sleep 2; kill -s KILL -- "-$1"; }`
	watcher := exec.Command("sh", "-c", script, "sh", strconv.Itoa(leader.Pid))
	watcher.Dir, watcher.SysProcAttr = "/", detached()
	pipe, err := watcher.StdinPipe()
	if err != nil {
		return nil, fmt.Errorf("make a pipe to the command's watcher: %w", err)
	}
	if err := watcher.Start(); err != nil {
		return nil, fmt.Errorf("start the command's watcher: %w", err)
	}
	return func() {
		_, _ = io.WriteString(pipe, "\n")
		_ = watcher.Wait()
	}, nil
}
