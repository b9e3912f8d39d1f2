package proc

import (
	"os"
	"strconv"
)

// AwaitsInput reports whether the process is known to sleep in a plain read of its terminal. Only Linux tells.
func (id ID) AwaitsInput() bool {
	sleepsIn, _ := os.ReadFile("/proc/" + strconv.Itoa(id.PID) + "/wchan") // without it nothing is known
	return string(sleepsIn) == "wait_woken" || string(sleepsIn) == "n_tty_read"
}
