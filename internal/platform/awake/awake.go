// Package awake keeps the machine from sleeping, by the system's own program for that.
package awake

import (
	"io"
	"os/exec"

	"handoff/internal/platform/proc"
)

// Hold is a request that the machine stay awake. The zero Hold asks for nothing.
type Hold struct {
	input io.Closer
}

// Take asks that the machine stay awake. Where no program can see to that, or the system refuses, nothing happens.
// The program runs cat on a pipe of ours, so it ends even if this process is killed.
func Take(env proc.Env, why string) Hold {
	commands := [][]string{
		{"caffeinate", "-i", "cat"},
		{"systemd-inhibit", "--what=sleep", "--who=handoff", "--why=" + why, "--mode=block", "cat"},
	}
	for _, argv := range commands {
		path, err := env.Find(argv[0])
		if err != nil {
			continue
		}
		cmd := exec.Command(path, argv[1:]...)
		cmd.Env = env
		input, err := cmd.StdinPipe()
		if err != nil {
			continue
		}
		if cmd.Start() == nil {
			go func() { _ = cmd.Wait() }()
			return Hold{input: input}
		}
	}
	return Hold{}
}

// Release lets the machine sleep again.
func (h Hold) Release() {
	if h.input != nil {
		_ = h.input.Close() // It is closed already if the program has ended.
	}
}
