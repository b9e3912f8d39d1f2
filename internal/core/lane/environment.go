package lane

import (
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
)

// worktreeEnv returns the environment for a command in the worktree that holds dir. The person's shell may have the main
// worktree's virtual environment active, or its folders on a search path, and the command must find this worktree's code.
func worktreeEnv(env proc.Env, dir string) proc.Env {
	w, ok := git.Find(dir)
	if !ok || w.Main() == w.Root {
		return env
	}
	r := newRelocation(w.Main(), w.Root)
	for _, name := range []string{"PATH", "PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB"} {
		env = r.searchPath(env, name)
	}
	for _, name := range []string{"VIRTUAL_ENV", "CONDA_PREFIX"} {
		env = r.virtualEnv(env, name)
	}
	return env
}

// searchPath relocates the folders in the variable of this name.
func (r relocation) searchPath(env proc.Env, name string) proc.Env {
	var dirs []string
	for _, dir := range filepath.SplitList(env.Get(name)) {
		moved, inMain := r.path(dir)
		dirs = append(dirs, moved)
		// What is installed in the main worktree, and not checked out, may be the only copy.
		mayBeNeeded := name == "PATH" || !files.Exists(moved)
		if inMain && mayBeNeeded {
			dirs = append(dirs, dir)
		}
	}
	return withPathList(env, name, dirs)
}

// virtualEnv relocates the Python environment that the variable of this name points at, and overrides its editable installs.
func (r relocation) virtualEnv(env proc.Env, name string) proc.Env {
	active := env.Get(name)
	if active == "" {
		return env
	}
	if roots := r.importRoots(active); len(roots) > 0 {
		env = withPathList(env, "PYTHONPATH", append(roots, filepath.SplitList(env.Get("PYTHONPATH"))...))
	}
	if moved, inMain := r.path(active); inMain && files.Exists(moved) {
		env = env.With(name + "=" + moved)
	}
	return env
}

func withPathList(env proc.Env, name string, dirs []string) proc.Env {
	if len(dirs) == 0 {
		return env
	}
	return env.With(name + "=" + strings.Join(dirs, string(os.PathListSeparator)))
}
