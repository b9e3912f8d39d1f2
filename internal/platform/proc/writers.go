package proc

import (
	"context"
	"os/exec"
	"strings"
	"time"
)

// HasWriter asks lsof whether a process has a file open for writing. Without lsof, none is known to.
func HasWriter(path string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	program, err := exec.LookPath("lsof")
	if err != nil {
		program = "/usr/sbin/lsof" // On macOS, where a service's PATH may lack it.
	}
	out, _ := exec.CommandContext(ctx, program, "-n", "-P", "-w", "-F", "a", "--", path).Output() // It exits 1 if it finds none.
	return strings.Contains(string(out), "\naw") || strings.Contains(string(out), "\nau")
}
