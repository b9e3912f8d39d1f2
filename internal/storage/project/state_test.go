package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/rig/fixture"
)

func TestALinkUnderTheFolderIsRefused(t *testing.T) {
	root := t.TempDir()
	fixture.Must(t, Prepare(root))
	fixture.Must(t, os.Symlink(t.TempDir(), filepath.Join(root, Folder, "decisions")))
	if err := Prepare(root); err == nil || !strings.Contains(err.Error(), "symbolic link") {
		t.Errorf("got %v", err)
	}
}

func TestABrokenStateFileIsNamedByItsLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.json")
	fixture.Write(t, path, "\ufeff{\r\n\"start\": 7\r\n}")
	if err := ReadJSON(path, &written{}); err == nil || !strings.HasPrefix(err.Error(), "line 2: a JSON number") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAChangeToOurOwnBriefCountsAsAnEdit(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "HANDOFF.md")
	brief := "---\nhandoff_version: 3\nsession: " + strings.Repeat("a", 100) + "\n---\nGoal\n"
	fixture.Must(t, NoteWritten(root, path, []byte(brief)))
	for text, want := range map[string]bool{
		brief:                                   false,
		strings.ReplaceAll(brief, "\n", "\r\n"): false,
		strings.ReplaceAll(brief, "aa", "bb"):   false,
		brief + "A note by hand.\n":             true,
	} {
		if got := Edited(root, path, []byte(text)); got != want {
			t.Errorf("Edited(%q) = %v", text, got)
		}
	}
}
