package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/op"
	"handoff/internal/rig/fixture"
)

func TestBriefStatusCountsTheChangesSinceInit(t *testing.T) {
	fixture.Slow(t)
	fixture.Home(t)
	dir := fixture.Dir(t)
	entry := op.NewEntry(op.Options{Dir: dir, Env: os.Environ()})
	write := func(name, text string) { fixture.Write(t, filepath.Join(dir, name), text) }
	if s, err := briefStatus(t.Context(), entry); s != nil || err != nil {
		t.Fatalf("without a session: %v, %v", s, err)
	}
	write("edited", "one\n")
	write("gone", "two\n")
	session, err := op.Run(t.Context(), entry, op.InitSession, op.InitInput{})
	fixture.Must(t, err)
	write("edited", "three\n")
	write("new", "four\n")
	write("newer", "five\n")
	fixture.Must(t, os.Remove(filepath.Join(dir, "gone")))
	s, err := briefStatus(t.Context(), entry)
	fixture.Must(t, err)
	for _, want := range []string{session.SessionID, "Last Export: never", "Modified: 1 file\n", "Added:    2 files", "Deleted:  1 file"} {
		if !strings.Contains(s.text(), want) {
			t.Errorf("no %q in\n%s", want, s.text())
		}
	}
}
