package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// systemPrograms maps names to paths for the tests' PATH. It leaves out the
// machine's own agents and whatever reaches its desktop, services or accounts:
// a test gets a pinned client or writes a stand-in.
func systemPrograms() map[string]string {
	programs := programsIn("/sbin", "/usr/sbin", "/bin", "/usr/bin")
	for _, name := range strings.Fields("go git tmux jq bash zsh fish") {
		if path, err := exec.LookPath(name); err == nil {
			programs[name] = path
		}
	}
	for _, name := range strings.Fields(`handoff claude codex gemini copilot opencode aider cursor-agent gh
		systemctl launchctl notify-send osascript open xdg-open pbcopy xclip xsel wl-copy`) {
		delete(programs, name)
	}
	return programs
}

// programsIn maps names to paths. Of two programs with one name, that of the later folder is used.
func programsIn(dirs ...string) map[string]string {
	programs := map[string]string{}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			programs[e.Name()] = filepath.Join(dir, e.Name())
		}
	}
	return programs
}

func linkPrograms(dir string, programs map[string]string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	for name, path := range programs {
		// A file system that ignores case may already have the name.
		if err := os.Symlink(path, filepath.Join(dir, name)); err != nil && !os.IsExist(err) {
			return err
		}
	}
	return nil
}

// Build compiles a main package of this repository and returns the program's path.
func Build(t testing.TB, pkg string, flags ...string) string {
	t.Helper()
	to := filepath.Join(t.TempDir(), filepath.Base(pkg))
	if err := goBuild(Source(), pkg, to, flags...); err != nil {
		t.Fatal(err)
	}
	return to
}
