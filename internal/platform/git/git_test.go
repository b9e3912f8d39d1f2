package git

import (
	"bufio"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func TestOurSettingsComeAfterThoseOfTheEnvironment(t *testing.T) {
	env := AddConfig(proc.Env{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=user.name"}, "core.editor", "true")
	if env.Get("GIT_CONFIG_COUNT") != "2" || env.Get("GIT_CONFIG_KEY_0") != "user.name" || env.Get("GIT_CONFIG_KEY_1") != "core.editor" {
		t.Errorf("got %q", env)
	}
}

func TestVariablesOfAGitHookDoNotAimGitElsewhere(t *testing.T) {
	env := Repo{}.environment(proc.Env{"GIT_DIR=/other", "GIT_INDEX_FILE=/other/index", "GIT_AUTHOR_NAME=A"})
	if got := env.Only("GIT_DIR", "GIT_INDEX_FILE", "GIT_AUTHOR_NAME"); !slices.Equal(got, proc.Env{"GIT_AUTHOR_NAME=A"}) {
		t.Errorf("got %q", got)
	}
}

func TestRawRowsAreReadWithOddPaths(t *testing.T) {
	rows := ":100644 100644 a1 b1 R090\x00old\tname\x00new\nname\x00:000000 100755 00 b2 A\x00run\x00"
	got, err := readPairs(bufio.NewReader(strings.NewReader(rows)))
	fixture.Must(t, err)
	want := []Pair{
		{Old: Entry{ModeFile, "a1", "old\tname"}, New: Entry{ModeFile, "b1", "new\nname"}},
		{Old: Entry{Path: "run"}, New: Entry{ModeExecutable, "b2", "run"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if _, err := readPairs(bufio.NewReader(strings.NewReader(rows[:30]))); err == nil {
		t.Error("a row that is cut short passes")
	}
}

func TestEditsCountLinesFromZero(t *testing.T) {
	patch := "index a..b 100644\n@@ -3 +3,2 @@ func x\n+index c..d\n@@ -7,0 +9 @@\n"
	got, err := readEdits(bufio.NewReader(strings.NewReader(patch)))
	fixture.Must(t, err)
	if want := (map[string][]Edit{"a..b": {{2, 1, 2, 2}, {7, 0, 8, 1}}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAFailedCommandIsARefusalWithGitsWords(t *testing.T) {
	_, err := Repo{Dir: fixture.Repo(t)}.Run(t.Context(), "-c", "a.b=c", "log", "no-such-branch")
	if fault.Of(err).Exit != fault.Refused || ExitCode(err) != 128 || !strings.HasPrefix(err.Error(), "git log: exit 128") {
		t.Errorf("got %v", err)
	}
}

func TestALinkedWorktreeKnowsItsMainOne(t *testing.T) {
	root := fixture.Repo(t)
	side := filepath.Join(filepath.Dir(root), "side")
	fixture.Git(t, root, "worktree", "add", "-q", "-b", "work", side)
	w, ok := Find(filepath.Join(side, "not", "made"))
	if !ok || w.Root != side || w.Main() != root {
		t.Fatalf("found %+v", w)
	}
	if !w.IsListed() || w.Position().Branch != "work" || !slices.Equal(w.Siblings(), []string{root}) {
		t.Errorf("it stands at %+v beside %q", w.Position(), w.Siblings())
	}
	forged := filepath.Join(filepath.Dir(root), "forged")
	fixture.Write(t, filepath.Join(forged, ".git"), "gitdir: "+w.GitDir)
	if claimed, _ := Find(forged); claimed.IsListed() {
		t.Error("a folder that only claims to be a worktree is listed")
	}
}

func TestAConflictedMergeIsSeenWithEachPathOnce(t *testing.T) {
	root := fixture.Repo(t)
	for _, branch := range []string{"one", "two"} {
		fixture.Git(t, root, "checkout", "-q", "-b", branch, "main")
		fixture.Write(t, filepath.Join(root, "README.md"), branch)
		fixture.Commit(t, root, branch)
	}
	w, _ := Find(root)
	if _, err := w.Repo().Run(t.Context(), "merge", "one"); ExitCode(err) != 1 {
		t.Fatalf("the merge gave %v", err)
	}
	paths, err := w.Repo().Conflicts(t.Context())
	fixture.Must(t, err)
	if !slices.Equal(paths, []string{"README.md"}) || w.Position().Doing != "merge" {
		t.Errorf("conflicts %q at %+v", paths, w.Position())
	}
}

func TestCommitsPastTheLimitAreCounted(t *testing.T) {
	root := fixture.Repo(t)
	for _, message := range []string{"One", "Two", "Three"} {
		fixture.Git(t, root, "commit", "-q", "--allow-empty", "-m", message)
	}
	commits, total, err := Repo{Dir: root}.Commits(t.Context(), "HEAD~3", "HEAD", 2)
	fixture.Must(t, err)
	if total != 3 || len(commits) != 2 || commits[0].Message != "Three" {
		t.Errorf("%d in all, of which %+v", total, commits)
	}
}

func TestASnapshotSeesUntrackedFilesAndWritesNothingToTheRepository(t *testing.T) {
	root := fixture.Repo(t)
	for name, text := range map[string]string{"new.go": "new", ".gitignore": ".env\n", ".env": "secret", "left.out": "x"} {
		fixture.Write(t, filepath.Join(root, name), text)
	}
	fixture.Must(t, os.WriteFile(filepath.Join(root, ".bashrc"), nil, 0o444)) // A sandbox's placeholder.
	state := func() string { return fixture.Git(t, root, "count-objects") + fixture.Git(t, root, "ls-files") }
	before := state()
	private, err := OpenPrivate(t.Context(), root, t.TempDir())
	fixture.Must(t, err)
	defer private.Close()
	tree, _, err := private.Snapshot(t.Context(), []string{"*.out"})
	fixture.Must(t, err)
	pairs, err := private.DiffTrees(t.Context(), "HEAD", tree, false)
	fixture.Must(t, err)
	var changed []string
	for _, pair := range pairs {
		changed = append(changed, pair.New.Path)
	}
	if !slices.Equal(changed, []string{".gitignore", "new.go"}) {
		t.Errorf("changed: %q", changed)
	}
	if after := state(); after != before {
		t.Errorf("the repository went from %q to %q", before, after)
	}
}

func TestASnapshotForAnAgentFollowsItsIgnoreFile(t *testing.T) {
	root, settings := fixture.Repo(t), t.TempDir()
	fixture.Write(t, filepath.Join(settings, "git", "ignore"), "private.txt\n")
	fixture.Write(t, filepath.Join(root, "private.txt"), "mine")
	ctx := proc.OnBehalf(t.Context(), func() proc.Env { return proc.Env(os.Environ()).With("XDG_CONFIG_HOME=" + settings) }, "")
	private, err := OpenPrivate(ctx, root, t.TempDir())
	fixture.Must(t, err)
	defer private.Close()
	tree, _, err := private.Snapshot(ctx, []string{"*.out"})
	fixture.Must(t, err)
	fixture.Want(t, "the tree", tree, fixture.Git(t, root, "rev-parse", "HEAD^{tree}"))
}

func TestOnlyAFiltersFailureIsBlamedOnItsProgram(t *testing.T) {
	for stderr, want := range map[string]bool{
		"fatal: logo.png: smudge filter lfs failed":                  true,
		"fatal: key.txt: clean filter 'git-crypt' failed":            true,
		"git-lfs filter-process: 1: git-lfs: not found":              true,
		"error: unable to unlink old 'filter.go': Permission denied": false,
	} {
		hint := fault.Of((&Error{Exit: 128, Stderr: stderr}).refusal()).Hint
		if got := strings.Contains(hint, "filter's program"); got != want {
			t.Errorf("%q has the hint %q", stderr, hint)
		}
	}
}
