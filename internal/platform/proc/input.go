package proc

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Input says whom a command's standard input is meant for.
type Input int

// The kinds of Input.
const (
	NoInput      Input = iota // a terminal, a device, or a socket that a client left open
	OwnInput                  // a file or a pipe for this command
	LoopInput                 // a file or a pipe that the calling shell reads itself, as in `while read`
	UnclearInput              // a pipe that may be either
)

// InputOf judges a standard input without reading any of it.
func InputOf(in *os.File) Input {
	info, err := in.Stat()
	if err != nil || info.Mode()&(os.ModeCharDevice|os.ModeSocket) != 0 {
		return NoInput
	}
	if info.Mode().IsRegular() {
		if offset, _ := in.Seek(0, io.SeekCurrent); offset > 0 {
			return LoopInput
		}
		return OwnInput
	}
	theirs, err := os.Stat("/proc/" + strconv.Itoa(os.Getppid()) + "/fd/0")
	if err != nil || Portable() {
		return UnclearInput
	}
	if !os.SameFile(info, theirs) {
		return OwnInput
	}
	// These shells redirect a command's input only in its own process. Others, such as dash, do it in theirs.
	shell, _ := os.Readlink("/proc/" + strconv.Itoa(os.Getppid()) + "/exe")
	if slices.Contains([]string{"bash", "zsh"}, strings.TrimSuffix(filepath.Base(shell), " (deleted)")) {
		return LoopInput
	}
	if filepath.Base(shell) == "dash" && !hasSavedDescriptor(os.Getppid()) {
		return LoopInput
	}
	return UnclearInput
}

// hasSavedDescriptor reports whether a shell may be redirecting for a command. It then keeps its own descriptor at 10 or
// above and, unlike one that it has inherited, closes that for the programs it starts.
func hasSavedDescriptor(pid int) bool {
	const closeOnExec = 0o2000000
	described, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/fdinfo/??*") // The pattern is well formed.
	return slices.ContainsFunc(described, func(file string) bool {
		var position, flags int64
		text, _ := os.ReadFile(file) // One that cannot be read may be a saved one.
		_, err := fmt.Sscanf(string(text), "pos: %d\nflags: %o", &position, &flags)
		return err != nil || flags&closeOnExec != 0
	})
}
