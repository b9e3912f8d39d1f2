package lane

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/platform/files"
)

func TestRelocationFindsTheMainWorktreeInAnySpelling(t *testing.T) {
	top := files.Real(t.TempDir())
	main, lane := filepath.Join(top, "my shop"), filepath.Join(top, "my shop", "lanes", "ann")
	if err := os.MkdirAll(lane, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(main, filepath.Join(top, "alias")); err != nil {
		t.Fatal(err)
	}
	r, expand := newRelocation(main, lane), strings.NewReplacer("MAIN", main, "LANE", lane, "TOP", top).Replace
	for text, want := range map[string]string{
		"#!MAIN/.venv/bin/python\n":      "#!LANE/.venv/bin/python\n",
		`{'a': 'MAIN/a', "b": "MAIN"}`:   `{'a': 'LANE/a', "b": "LANE"}`,
		"TOP/alias/src/:/usr//bin":       "LANE/src/:/usr//bin",
		"MAIN_other/src LANE/src a/b //": "MAIN_other/src LANE/src a/b //",
	} {
		if got := string(r.text([]byte(expand(text)))); got != expand(want) {
			t.Errorf("%q became %q", text, got)
		}
	}
	for target, want := range map[string]string{"../src": "../src", "../../my shop/src": "LANE/src", "../../lib": "../../lib", "/usr/bin/env": "/usr/bin/env"} {
		if got := r.link("deps/code", target); got != expand(want) {
			t.Errorf("a link to %s leads to %s", target, got)
		}
	}
}
