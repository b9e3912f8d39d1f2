package project

import (
	"os"
	"path/filepath"
	"testing"

	"handoff/internal/platform/files"
)

func TestRoot(t *testing.T) {
	home := files.Real(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for _, file := range []string{".handoff/config.json", "loose/a/x", "plain/.handoff/session.json", "plain/a/x",
		"plain/repo/.git/HEAD", "plain/repo/a/x", "plain/repo/old/.handoff/session.json", "plain/repo/old/a/x"} {
		path := filepath.Join(home, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for dir, want := range map[string]string{"loose/a": "loose/a", "plain/a": "plain", "plain/repo/a": "plain/repo", "plain/repo/old/a": "plain/repo/old"} {
		if got := Root(filepath.Join(home, dir)); got != filepath.Join(home, want) {
			t.Errorf("Root(%s) = %s, want %s", dir, got, want)
		}
	}
}
