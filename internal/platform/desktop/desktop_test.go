package desktop

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/platform/proc"
)

func TestTextIsNoScript(t *testing.T) {
	n := Note{Title: `-e "x"`, Text: `" & (do shell script "id") & <b>`}
	argv := notifier("darwin", n)
	end := slices.Index(argv, "--")
	if !slices.Equal(argv[end+1:], []string{n.Title, n.Text}) || strings.Contains(strings.Join(argv[:end], " "), `"`) {
		t.Errorf("osascript gets %q", argv)
	}
	if argv = notifier("linux", n); !slices.Equal(argv[2:], []string{"--", n.Title, `" &amp; (do shell script "id") &amp; &lt;b&gt;`}) {
		t.Errorf("notify-send gets %q", argv)
	}
}

func TestALoginWithoutDesktopKeepsTheWayToIt(t *testing.T) {
	file := filepath.Join(t.TempDir(), "desktop.json")
	for _, env := range []proc.Env{{"PATH=/a"}, {"PATH=/b", "DISPLAY=:7", "API_KEY=k"}, {"PATH=/c"}} {
		if err := Remember(file, env); err != nil {
			t.Fatal(err)
		}
	}
	if got := remembered(file); !slices.Equal(got, proc.Env{"DISPLAY=:7", "PATH=/b"}) {
		t.Errorf("remembered %q", got)
	}
}
