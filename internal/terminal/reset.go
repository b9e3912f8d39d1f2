package terminal

import (
	"os"
	"path/filepath"
	"syscall"
	"time"

	"handoff/internal/platform/proc"
)

// Reset is the output that undoes what a killed client leaves on: its screen, mouse and paste modes, and a hidden cursor.
// It enters the alternate screen before it leaves it, since leaving alone would move the cursor of a terminal that is not there.
const Reset = "\x1b[?1049h\x1b[?1049l\x1b[?1000;1002;1003;1004;1006;2004l\x1b[?25h"

// ResetFor writes Reset to the terminal that a process has in the foreground, if any. It is output, so no program reads it as keys.
func ResetFor(p proc.Info) {
	linux, _ := filepath.Glob("/dev/pts/[0-9]*")
	mac, _ := filepath.Glob("/dev/ttys[0-9]*")
	for _, path := range append(linux, mac...) {
		if !p.HasTerminal(path) {
			continue
		}
		if tty, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0); err == nil {
			_ = tty.SetWriteDeadline(time.Now().Add(time.Second)) // its output may be stopped
			_, _ = tty.WriteString(Reset)                         // without it the screen is only untidy
			_ = tty.Close()
		}
	}
}
