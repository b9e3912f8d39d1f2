// Package clients lists the agent programs that handoff knows.
package clients

import (
	"path/filepath"
	"slices"

	"handoff/internal/client"
	"handoff/internal/client/claude"
	"handoff/internal/client/codex"
	"handoff/internal/client/hookless"
	"handoff/internal/client/standin"
	"handoff/internal/proc"
)

// All returns the built-in clients.
func All() []client.Client {
	return []client.Client{claude.Client{}, codex.Client{}, standin.Client{}}
}

// Named returns a built-in client, or else one without hooks and without a program.
func Named(name string) client.Client {
	for _, c := range All() {
		if c.Traits().Name == name {
			return c
		}
	}
	return hookless.Client{Name: name}
}

// Running returns the client with hooks that a process looks like, or nil.
func Running(p proc.Info) client.Client {
	names := []string{filepath.Base(p.Name)}
	if !p.IsShell() {
		// An installer may name the file after its version, and npm runs a script under node.
		args := proc.Args(p.PID)
		for i, arg := range args[:min(2, len(args))] {
			if i == 0 || slices.Contains([]string{"node", "bun", "handoff"}, filepath.Base(args[0])) {
				names = append(names, filepath.Base(arg))
			}
		}
	}
	for _, c := range All() {
		if t := c.Traits(); !t.Hookless && slices.Contains(names, t.Name) {
			return c
		}
	}
	return nil
}

// Nested returns the variables by which any client knows that it runs inside another.
func Nested() (names []string) {
	for _, c := range All() {
		names = append(names, c.Traits().Nested...)
	}
	return names
}
