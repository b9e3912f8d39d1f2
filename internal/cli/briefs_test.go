package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/brief/export"
)

func TestBriefStatusCountsTheChangesSinceInit(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	dir := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	write := func(name, text string) { must(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	if s, err := briefStatus(t.Context(), dir); s != nil || err != nil {
		t.Fatalf("without a session: %v, %v", s, err)
	}
	write("edited", "one\n")
	write("gone", "two\n")
	p, err := export.Open(t.Context(), dir)
	must(err)
	defer p.Close()
	session, _, _, err := p.Init(t.Context(), false)
	must(err)
	write("edited", "three\n")
	write("new", "four\n")
	write("newer", "five\n")
	must(os.Remove(filepath.Join(dir, "gone")))
	s, err := briefStatus(t.Context(), dir)
	must(err)
	for _, want := range []string{session.ID, "Last Export: never", "Modified: 1 file\n", "Added:    2 files", "Deleted:  1 file"} {
		if !strings.Contains(s.text(), want) {
			t.Errorf("no %q in\n%s", want, s.text())
		}
	}
}
