package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// hookAlias runs a hook's file where git has no command for that.
const hookAlias = "handoff-run-hook"

// runsHooks reports whether a command may run the user's hooks, which must find the user's own locale.
func runsHooks(args []string) bool {
	return slices.Contains([]string{"checkout", "commit", "hook", "merge", "worktree", hookAlias}, subcommand(args))
}

// Hooks are the hooks of one worktree, which can be run in another.
type Hooks struct {
	// Dir holds their files.
	Dir string
	// Relative says that core.hooksPath is a relative path, so that each worktree has hooks of its own.
	Relative bool

	events []string // The hooks that git's settings define as commands.
}

// Hooks finds the hooks of the worktree whose root is r.Dir.
func (r Repo) Hooks(ctx context.Context) (Hooks, error) {
	w, _ := Find(r.Dir)
	h := Hooks{Dir: filepath.Join(w.CommonDir, "hooks")}
	out, err := r.Run(ctx, "config", "--path", "-z", "--get-regexp", `^(core\.hookspath|hook\..*\.event)$`)
	if ExitCode(err) == 1 {
		return h, nil
	}
	if err != nil {
		return h, fmt.Errorf("find git's hooks: %w", err)
	}
	for _, setting := range Fields(out) {
		key, value, _ := strings.Cut(setting, "\n")
		if key != "core.hookspath" {
			h.events = append(h.events, value)
			continue
		}
		h.Dir, h.Relative = value, !filepath.IsAbs(value)
		if h.Relative {
			h.Dir = filepath.Join(r.Dir, value)
		}
	}
	return h, nil
}

// Has reports whether there is a hook of this name.
func (h Hooks) Has(name string) bool { return h.hasFile(name) || slices.Contains(h.events, name) }

func (h Hooks) hasFile(name string) bool {
	if h.Dir == "" {
		return false
	}
	info, err := os.Stat(filepath.Join(h.Dir, name))
	if err != nil || info.IsDir() {
		return false
	}
	return runtime.GOOS == "windows" || info.Mode()&0o111 != 0
}

// Run runs a hook in r's worktree, if there is one of this name. The error of one that fails holds all that it printed.
func (h Hooks) Run(ctx context.Context, r Repo, name string, args ...string) error {
	if !h.Has(name) {
		return nil
	}
	version, err := r.Run(ctx, "version")
	if err != nil {
		return err
	}
	r = r.With("GIT_EDITOR=:") // That is how git tells a hook that no editor will open.
	if h.Relative {
		r = r.WithConfig("core.hooksPath", h.Dir)
	}
	if AtLeast(version, "2.36") {
		_, err = r.Run(ctx, append([]string{"hook", "run", "--ignore-missing", name, "--"}, args...)...)
	} else if h.hasFile(name) {
		_, err = r.Run(ctx, append([]string{"-c", "alias." + hookAlias + "=!exec >&2", hookAlias, filepath.Join(h.Dir, name)}, args...)...)
	}
	return err
}
