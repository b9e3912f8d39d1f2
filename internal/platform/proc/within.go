package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"handoff/internal/platform/files"
)

// WorkingIn returns the other processes whose working directory is dir or lies beneath it.
func WorkingIn(ctx context.Context, dir string) (found []Info, err error) {
	dirs, err := workingDirs(ctx)
	isWithin := map[string]bool{} // Most processes share a few directories, and each answer takes many system calls.
	for pid, at := range dirs {
		if _, known := isWithin[at]; !known {
			isWithin[at] = filepath.IsAbs(at) && files.Within(dir, at)
		}
		if pid != os.Getpid() && isWithin[at] {
			if p, ok := Get(pid); ok {
				found = append(found, p)
			}
		}
	}
	return found, err
}

func workingDirs(ctx context.Context) (map[int]string, error) {
	dirs := map[int]string{}
	if files.Exists("/proc/self/cwd") && !Portable() {
		entries, err := os.ReadDir("/proc")
		if err != nil {
			return nil, fmt.Errorf("list the processes: %w", err)
		}
		for _, entry := range entries {
			if pid := number(entry.Name()); pid > 0 {
				dirs[pid], _ = os.Readlink("/proc/" + entry.Name() + "/cwd") // Another user's process gives none.
			}
		}
		return dirs, nil
	}
	cmd := exec.CommandContext(ctx, "lsof", "-n", "-P", "-w", "-d", "cwd", "-F", "pn")
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	out, err := cmd.Output()
	// lsof exits 1 when it may not inspect some process, and still lists the others.
	_, ran := errors.AsType[*exec.ExitError](err)
	partial := ran && len(out) > 0
	if err != nil && !partial {
		return nil, fmt.Errorf("run lsof: %w", err)
	}
	pid := 0
	for line := range strings.SplitSeq(string(out), "\n") {
		if text, ok := strings.CutPrefix(line, "p"); ok {
			pid = number(text)
		} else if text, ok := strings.CutPrefix(line, "n"); ok {
			dirs[pid] = unescape(text)
		}
	}
	return dirs, nil
}

// unescape undoes the \xNN with which lsof writes every byte outside ASCII.
func unescape(name string) string {
	var plain strings.Builder
	for name != "" {
		b, rest := name[0], name[1:]
		if value, _, tail, err := strconv.UnquoteChar(name, 0); b == '\\' && err == nil {
			b, rest = byte(value), tail
		}
		plain.WriteByte(b)
		name = rest
	}
	return plain.String()
}
