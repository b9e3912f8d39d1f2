package trash

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func plant(t *testing.T, dir string, texts map[string]string) {
	t.Helper()
	for name, text := range texts {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
}

func holds(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, _ := os.ReadFile(filepath.Join(dir, name))
			got[name] = string(data)
		}
		return nil
	})
	if !maps.Equal(got, want) {
		t.Fatalf("%s holds %v, want %v", dir, got, want)
	}
}

var (
	everything = map[string]string{"src/main.go": "in git", "src/notes": "mine", "cache/blob": "made again", "data/rows": "rows"}
	worthwhile = map[string]string{"src/notes": "mine", "data/rows": "rows"}
)

func newFolder(t *testing.T) (Bin, Folder) {
	t.Helper()
	root := t.TempDir()
	dir := filepath.Join(root, "lanes", "a")
	plant(t, dir, everything)
	info, err := os.Lstat(filepath.Join(dir, "src/main.go"))
	must(t, err)
	return In(root), Folder{Place: Files, Path: dir, Disposable: []Disposable{{Path: "src/main.go", Stamp: Stamp(info)}, {Path: "cache"}}}
}

func TestRemoveDeletesOnlyWhatIsDisposable(t *testing.T) {
	bin, f := newFolder(t)
	must(t, os.Mkdir(filepath.Join(f.Path, "data/empty"), 0o755))
	e, err := bin.Remove("one", "a test", f)
	must(t, err)
	holds(t, filepath.Dir(f.Path), map[string]string{})
	holds(t, filepath.Join(e.Dir, Files), worthwhile)
	if !slices.Equal(e.Names, []string{"data/", "src/notes"}) || e.Bytes != 8 {
		t.Errorf("the entry is %+v", e)
	}
	if _, err := os.Stat(filepath.Join(e.Dir, Files, "data/empty")); err != nil {
		t.Errorf("a kept folder is not whole: %v", err)
	}
}

func TestAFileThatWasWrittenAfterItsProofIsKept(t *testing.T) {
	bin, f := newFolder(t)
	plant(t, f.Path, map[string]string{"src/main.go": "a late edit"})
	e, err := bin.Remove("one", "a test", f)
	must(t, err)
	holds(t, filepath.Join(e.Dir, Files, "src"), map[string]string{"main.go": "a late edit", "notes": "mine"})
}

func TestAFailedRemovalPutsBackWhatItHadMoved(t *testing.T) {
	bin, f := newFolder(t)
	if _, err := bin.Remove("one", "a test", f, Folder{Place: Git, Path: f.Path + "-not-there"}); err == nil {
		t.Fatal("it removed a folder that is not there")
	}
	holds(t, f.Path, everything)
	holds(t, bin.Dir, map[string]string{".lock": ""})
}

// Each case lays out the disk as a kill after one more step leaves it.
func TestAKilledRemovalIsUndoneOrFinished(t *testing.T) {
	type step func(entry string, f Folder) error
	var (
		rename   step = func(entry string, f Folder) error { return os.Rename(f.Path, filepath.Join(entry, Files)) }
		copyOver step = func(entry string, f Folder) error { return copyKept(f.Path, f.copyIn(entry), f.index()) }
		hide     step = func(entry string, f Folder) error { return os.Rename(f.Path, f.parkedAt(entry)) }
		adopt    step = func(entry string, f Folder) error { return os.Rename(f.copyIn(entry), filepath.Join(entry, Files)) }
		nibble   step = func(entry string, f Folder) error { return os.RemoveAll(filepath.Join(f.parkedAt(entry), "data")) }
		commit   step = func(entry string, _ Folder) error {
			return os.Rename(filepath.Join(entry, planMoving), filepath.Join(entry, planMoved))
		}
	)
	for name, c := range map[string]struct {
		steps    []step
		finished bool
	}{
		"planned":        {nil, false},
		"renamed":        {[]step{rename}, false},
		"copied":         {[]step{copyOver}, false},
		"hidden":         {[]step{copyOver, hide}, false},
		"moved":          {[]step{rename, commit}, true},
		"moved by copy":  {[]step{copyOver, hide, commit}, true},
		"partly deleted": {[]step{copyOver, hide, commit, adopt, nibble}, true},
	} {
		t.Run(name, func(t *testing.T) {
			bin, f := newFolder(t)
			entry := filepath.Join(bin.Dir, "one")
			must(t, os.MkdirAll(entry, 0o700))
			must(t, writeJSON(filepath.Join(entry, entryFile), Entry{From: f.Path, Time: time.Now()}))
			must(t, writeJSON(filepath.Join(entry, planMoving), []Folder{f}))
			for _, do := range c.steps {
				must(t, do(entry, f))
			}
			must(t, bin.Recover())
			if c.finished {
				holds(t, filepath.Dir(f.Path), map[string]string{})
				holds(t, filepath.Join(entry, Files), worthwhile)
			} else {
				holds(t, f.Path, everything)
				holds(t, bin.Dir, map[string]string{".lock": ""})
			}
		})
	}
}

func TestRestoreOverwritesNothingAndFollowsNoLink(t *testing.T) {
	bin, f := newFolder(t)
	e, err := bin.Remove("one", "a test", f)
	must(t, err)
	elsewhere := t.TempDir()
	plant(t, f.Path, map[string]string{"src/notes": "newer"})
	must(t, os.Symlink(elsewhere, filepath.Join(f.Path, "data")))
	done, err := bin.Restore(e, "")
	must(t, err)
	if !slices.Equal(done.InTheWay, []string{"data/", "src/notes"}) {
		t.Errorf("in the way: %v", done.InTheWay)
	}
	holds(t, filepath.Join(f.Path, "src"), map[string]string{"notes": "newer"})
	holds(t, elsewhere, map[string]string{})
	_, err = bin.Restore(e, elsewhere)
	must(t, err)
	holds(t, elsewhere, worthwhile)
	holds(t, bin.Dir, map[string]string{".lock": ""})
}

func TestOnlyItsOwnMarkProvesACache(t *testing.T) {
	for _, c := range []struct {
		dir   string
		texts map[string]string
		whole bool
		names []string
	}{
		{"target", map[string]string{"CACHEDIR.TAG": cacheSignature + "\n", "app": ""}, true, nil},
		{"target", map[string]string{"CACHEDIR.TAG": "remember to tag this", "app": ""}, false, nil},
		{"target", map[string]string{"app": ""}, false, nil},
		{"node_modules", map[string]string{".package-lock.json": "{}", "x/index.js": ""}, true, nil},
		{"node_modules", map[string]string{"x/index.js": ""}, false, nil},
		{"notes", map[string]string{".package-lock.json": "{}"}, false, nil},
		{"env", map[string]string{"pyvenv.cfg": "", "lib/x.py": ""}, true, nil},
		{"env", map[string]string{"pyvenv.cfg": "", "lib/x.py": "", "train.py": ""}, false, []string{"lib", "pyvenv.cfg"}},
		{"__pycache__", map[string]string{"x.pyc": "", "todo.txt": ""}, false, []string{"x.pyc"}},
	} {
		dir := filepath.Join(t.TempDir(), c.dir)
		plant(t, dir, c.texts)
		if whole, names := Cache(dir); whole != c.whole || !slices.Equal(names, c.names) {
			t.Errorf("%s with %v: whole %v, names %v", c.dir, c.texts, whole, names)
		}
	}
}
