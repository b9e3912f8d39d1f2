package brief

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// openProject opens the project at root for the length of the test.
func openProject(t *testing.T, root string) *Project {
	t.Helper()
	p, err := Open(t.Context(), home.OrNone(os.Getenv), root)
	fixture.Must(t, err)
	t.Cleanup(p.Close)
	return p
}

func writeIn(t *testing.T, root, name, text string) {
	t.Helper()
	fixture.Write(t, filepath.Join(root, name), text)
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("there is no %q in:\n%s", part, text)
		}
	}
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("there is %q in:\n%s", part, text)
		}
	}
}
