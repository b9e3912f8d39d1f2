package proc

import (
	"context"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"handoff/internal/platform/files"
)

type behalfKey struct{}

// behalf is the agent that some work is done for.
type behalf struct {
	env func() Env
	// toolEnv is env without the folders of PATH in which the agent could plant a program.
	toolEnv func() Env
}

// OnBehalf returns a context for work that is done for an agent, which can write to the folder writable.
// env is called at most once, when a program is first run.
func OnBehalf(ctx context.Context, env func() Env, writable string) context.Context {
	env = sync.OnceValue(env)
	toolEnv := sync.OnceValue(func() Env {
		return env().withPath(slices.DeleteFunc(env().path(), func(dir string) bool { return canPlantIn(dir, writable) }))
	})
	return context.WithValue(ctx, behalfKey{}, behalf{env: env, toolEnv: toolEnv})
}

// Environ returns the environment for the programs that some work runs: that of the agent it is done for, else our own.
func Environ(ctx context.Context) Env {
	if b, ok := ctx.Value(behalfKey{}).(behalf); ok {
		return slices.Clone(b.env())
	}
	return os.Environ()
}

// Tool prepares a program that we chose ourselves, such as git, to run in Environ(ctx). It runs outside any sandbox,
// so on an agent's behalf its PATH lacks the folders in which that agent could plant a program.
func Tool(ctx context.Context, program string, args ...string) *exec.Cmd {
	b, forAgent := ctx.Value(behalfKey{}).(behalf)
	if !forAgent {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Env = os.Environ()
		return cmd
	}
	env := slices.Clone(b.toolEnv())
	path, err := env.Find(program)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env, cmd.Err = env, err
	return cmd
}

func canPlantIn(dir, writable string) bool {
	if !filepath.IsAbs(dir) {
		return true
	}
	return writable != "" && files.Within(writable, dir)
}

func (e Env) path() []string { return filepath.SplitList(e.Get("PATH")) }

func (e Env) withPath(dirs []string) Env {
	return e.With("PATH=" + strings.Join(dirs, string(filepath.ListSeparator)))
}

// PathFirst returns e with the folders of another PATH in front of its own, each of them once.
func (e Env) PathFirst(path string) Env {
	var dirs []string
	for _, dir := range slices.Concat(filepath.SplitList(path), e.path()) {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return e.withPath(dirs)
}

// Environ returns the environment that the process was started with, or nil if it has ended or does not show it.
func (id ID) Environ() Env {
	if id.PID <= 0 {
		return nil
	}
	env := Env(slices.DeleteFunc(environOf(id.PID), func(variable string) bool { return !strings.Contains(variable, "=") }))
	// The process is checked afterwards, since its pid may have gone to another meanwhile.
	if len(env) == 0 || !id.Alive() {
		return nil
	}
	return env
}

// environInArgs reads the answer of macOS to kern.procargs2: the number of arguments in four bytes, the program's path,
// padding, the arguments, the environment, and behind an empty string the system's own values.
func environInArgs(data []byte) []string {
	if len(data) < 4 {
		return nil
	}
	count := int(binary.LittleEndian.Uint32(data))
	_, rest, _ := strings.Cut(string(data[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	if count > len(words) {
		return nil
	}
	// A program that sets its title may pad the arguments with empty strings.
	env := words[count:]
	for len(env) > 0 && env[0] == "" {
		env = env[1:]
	}
	if end := slices.Index(env, ""); end >= 0 {
		return env[:end]
	}
	return env
}
