// Package proc looks at processes and starts those that outlive us.
package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ID identifies one process. A pid alone would not, since it is reused, but never with the same start time.
type ID struct {
	PID   int    `json:"pid"`
	Start string `json:"start"`
}

// Info is a running process.
type Info struct {
	ID
	Parent     int
	Name       string
	Group      int
	Foreground int    // the process group that has its terminal
	TTY        uint64 // the device of its terminal, or 0
	Stopped    bool
}

// Portable reports whether HANDOFF_PORTABLE asks to do without /proc and inotify, as other systems must.
func Portable() bool { return os.Getenv("HANDOFF_PORTABLE") != "" }

// Get looks a process up. One that has ended but was not yet reaped is not found.
func Get(pid int) (Info, bool) {
	if pid <= 0 {
		return Info{}, false
	}
	if Portable() {
		return getByPS(pid)
	}
	return get(pid)
}

// Info looks the process up by the method that gave its ID, since start times of two methods cannot be compared.
func (id ID) Info() (Info, bool) {
	look := get
	if strings.HasPrefix(id.Start, psStart) {
		look = getByPS
	}
	if id.PID <= 0 {
		return Info{}, false
	}
	info, ok := look(id.PID)
	return info, ok && info.ID == id
}

// Alive reports whether the process still runs.
func (id ID) Alive() bool {
	_, ok := id.Info()
	return ok
}

// Ancestors returns our parent, its parent and so on.
func Ancestors() []Info {
	var ancestors []Info
	for p, ok := Get(os.Getppid()); ok && len(ancestors) < 64; p, ok = Get(p.Parent) {
		ancestors = append(ancestors, p)
	}
	return ancestors
}

// NonShellParent returns our nearest ancestor that is not a shell. For a hook, that is its client.
func NonShellParent() Info {
	p, ok := Get(os.Getppid())
	for ok && p.IsShell() {
		p, ok = Get(p.Parent)
	}
	return p
}

// IsShell reports whether the program is a shell, whatever it is running.
func (p Info) IsShell() bool {
	shells := []string{"sh", "bash", "dash", "ash", "zsh", "fish", "ksh", "mksh", "csh", "tcsh", "nu", "pwsh", "elvish", "xonsh"}
	// A login shell's name begins with a dash.
	return slices.Contains(shells, strings.TrimPrefix(filepath.Base(p.Name), "-"))
}

// IsInteractiveShell reports whether the process is a shell that runs what is typed, and not a script.
func (p Info) IsInteractiveShell() bool {
	if !p.IsShell() {
		return false
	}
	args := Args(p.PID)
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-i", arg == "-s":
			return true
		case slices.Contains([]string{"-o", "+o", "-O", "--rcfile", "--init-file", "-C", "--init-command"}, arg):
			i++
		case !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+"):
			return false
		}
	}
	return true
}

// HasTerminal reports whether the process runs in the foreground of the terminal at this path.
func (p Info) HasTerminal(tty string) bool {
	return p.On(tty) && p.Group == p.Foreground && !p.Stopped
}

// On reports whether the terminal at this path is the process's own.
func (p Info) On(tty string) bool { return p.TTY != 0 && p.TTY == device(tty) }
