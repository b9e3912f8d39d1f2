package proc

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Env is an environment, as NAME=VALUE.
type Env []string

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	for _, variable := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// Only returns the named variables.
func (e Env) Only(names ...string) Env { return e.filter(names, true) }

// Without returns all but the named variables.
func (e Env) Without(names ...string) Env { return e.filter(names, false) }

// With returns e with these NAME=VALUE set.
func (e Env) With(variables ...string) Env {
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		e = append(e.Without(name), variable)
	}
	return e
}

func (e Env) filter(names []string, keep bool) Env {
	return slices.DeleteFunc(append(Env{}, e...), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(names, name) != keep
	})
}

// Find looks a program up on this environment's PATH, and not on ours.
func (e Env) Find(program string) (string, error) {
	if filepath.Base(program) != program {
		return exec.LookPath(program)
	}
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %w", program, exec.ErrNotFound)
}
