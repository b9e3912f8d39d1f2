package proc

import (
	"os"
	"os/exec"
	"strconv"
)

// endProcessTree ends a process and its descendants.
func endProcessTree(leader *os.Process, _ string) error {
	if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run() == nil {
		return nil
	}
	return leader.Kill()
}

// endWhenWeDie does nothing here: a command outlives a handoff that is killed.
func endWhenWeDie(*os.Process) (release func(), err error) { return func() {}, nil } //nolint:unparam // It can fail on other systems.
