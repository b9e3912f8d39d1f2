package lane

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"handoff/internal/platform/files"
	"handoff/internal/rig/fixture"
)

func TestANewCommandClearsAwayOnlyThoseThatEndedLongAgo(t *testing.T) {
	dir := t.TempDir()
	show := func(name string) (hide func()) {
		return RunningCommand{Kind: KindGate}.show(filepath.Join(dir, name+runningSuffix))
	}
	defer show("silent")()
	show("recent")()
	show("old")()
	longAgo := time.Now().Add(-time.Hour)
	for _, name := range []string{"silent", "old"} {
		fixture.Must(t, os.Chtimes(filepath.Join(dir, name+runningSuffix), longAgo, longAgo))
	}
	show("new")()
	for name, want := range map[string]bool{"silent": true, "recent": true, "old": false, "new": true} {
		if got := files.Exists(filepath.Join(dir, name+runningSuffix)); got != want {
			t.Errorf("the %s command is there: %v", name, got)
		}
	}
}
