package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A pin is a line of scripts/tools.txt.
type pin struct{ name, from, pkg, version string }

func findPin(name string) (pin, error) {
	list, err := os.ReadFile(Source("scripts", "tools.txt"))
	if err != nil {
		return pin{}, fmt.Errorf("read the list of tools: %w", err)
	}
	for line := range strings.Lines(string(list)) {
		if f := strings.Fields(line); len(f) == 4 && f[0] == name {
			return pin{name: f[0], from: f[1], pkg: f[2], version: f[3]}, nil
		}
	}
	return pin{}, fmt.Errorf("scripts/tools.txt pins no %s", name)
}

// path is where scripts/tools puts the program or, for a library, its node_modules.
func (p pin) path() string {
	dir := filepath.Join(os.Getenv(envCache), p.name+"-"+p.version)
	switch p.from {
	case "go", "linux-conda":
		return filepath.Join(dir, "bin", p.name)
	case "conda":
		return filepath.Join(dir, "bin", p.pkg)
	case "npm-lib":
		return filepath.Join(dir, "node_modules")
	default:
		return filepath.Join(dir, "node_modules", ".bin", p.name)
	}
}

func (p pin) installed() bool {
	_, err := os.Stat(p.path())
	return err == nil
}

// Tool returns the path of a program that scripts/tools.txt pins. For an npm library it returns the NODE_PATH that holds it.
func Tool(t testing.TB, name string) string {
	t.Helper()
	p, err := findPin(name)
	if err != nil {
		t.Fatal(err)
	}
	fix := "`make tools` installs it"
	if strings.HasSuffix(p.from, "conda") {
		fix = "install micromamba, and `make tools` gets it from conda-forge"
	}
	Need(t, p.installed(), fmt.Sprintf("%s %s is not installed; %s", p.pkg, p.version, fix))
	return p.path()
}

// preferPinned puts the pinned Node.js and tmux on the tests' PATH, in place of the system's.
// It runs inside the seal, where an ordinary user can reach them.
func preferPinned() error {
	for program, name := range map[string]string{"node": "node", "tmux": runTmux()} {
		p, err := findPin(name)
		if err != nil {
			return err
		}
		if !p.installed() {
			continue
		}
		link := filepath.Join(os.Getenv(envDir), "path", program)
		if err := os.RemoveAll(link); err != nil {
			return fmt.Errorf("take the system's %s off the PATH: %w", program, err)
		}
		if err := os.Symlink(p.path(), link); err != nil {
			return fmt.Errorf("put the pinned %s on the PATH: %w", program, err)
		}
	}
	return nil
}
