package rig

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// NodePath returns the NODE_PATH under which an npm library that scripts/tools.txt pins is found.
func NodePath(t testing.TB, name string) string {
	t.Helper()
	list, err := os.ReadFile(Source("scripts", "tools.txt"))
	pin := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` +npm-lib +\S+ +(\S+)`).FindSubmatch(list)
	if pin == nil {
		t.Fatalf("scripts/tools.txt pins no library %s (%v)", name, err)
	}
	path := filepath.Join(os.Getenv(envCache), name+"-"+string(pin[1]), "node_modules")
	_, err = os.Stat(path)
	Need(t, err == nil, name+" is not installed; `make tools` installs it")
	return path
}
