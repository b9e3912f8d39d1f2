// Package clients lists the agent programs that handoff knows.
package clients

import (
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/claude"
	"handoff/internal/client/codex"
	"handoff/internal/client/copilot"
	"handoff/internal/client/gemini"
	"handoff/internal/client/hookless"
	"handoff/internal/client/opencode"
	"handoff/internal/client/standin"
	"handoff/internal/platform/proc"
)

// All returns the built-in clients.
func All() []client.Client {
	return []client.Client{claude.Client{}, codex.Client{}, gemini.Client{}, copilot.Client{},
		opencode.New(), hookless.Aider(), hookless.Cursor(), standin.Client{}}
}

// ForUnattendedWork returns the built-in clients that have a model, and can report their turns.
func ForUnattendedWork() []client.Client {
	return slices.DeleteFunc(All(), func(c client.Client) bool { return c.Traits().Hookless || c.Traits().Name == standin.Name })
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

// Running returns the built-in client that a process looks like, or nil.
func Running(p proc.Info) client.Client {
	if p.IsShell() {
		return nil
	}
	return looksLike(p.Name, proc.Args(p.PID))
}

// looksLike also reads the arguments: an installer may name the file after its version, and a script runs under an interpreter.
func looksLike(name string, args []string) client.Client {
	names := []string{strings.TrimSuffix(filepath.Base(name), ".exe")}
	if len(args) > 0 {
		// A process that gives itself a title, as Claude Code's workers do, adds words to its first argument.
		first := filepath.Base(args[0])
		title, _, _ := strings.Cut(first, " ")
		names = append(names, strings.TrimSuffix(title, ".exe"))
		if versions := filepath.Dir(args[0]); filepath.Base(versions) == "versions" {
			names = append(names, filepath.Base(filepath.Dir(versions)))
		}
		script := slices.IndexFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }) + 1
		switch {
		case script == 0:
		case first == "node", first == "bun", strings.HasPrefix(strings.ToLower(first), "python"):
			names = append(names, strings.TrimSuffix(filepath.Base(args[script]), ".js"))
		case first == "handoff" && args[1] == standin.Name:
			return standin.Client{}
		}
	}
	for _, c := range All() {
		if program := c.Traits().Program; len(program) == 1 && slices.Contains(names, program[0]) {
			return c
		}
	}
	return nil
}

// StartedBy returns the built-in client that a command starts, and the place of the word that names it. Variables
// and wrappers such as env may come first. It returns nil for any other command.
func StartedBy(command []string) (first client.Client, place int) {
	place = -1
	for _, c := range All() {
		at, found := client.Unwrap(command, c.Traits())
		earlier := first == nil || at < place
		if found && earlier {
			first, place = c, at
		}
	}
	return first, place
}

// NestedEnv returns the variables by which any client knows that it runs inside another.
func NestedEnv() (names []string) {
	for _, c := range All() {
		names = append(names, c.Traits().NestedEnv...)
	}
	return names
}
