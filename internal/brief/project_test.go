package brief

import (
	"strings"
	"testing"

	"handoff/internal/rig/fixture"
)

// changesIn returns one line for each changed file, and the span that they were found in.
func changesIn(t *testing.T, root, rev string) (string, Span) {
	t.Helper()
	files, span, err := openProject(t, root).CurrentChanges(t.Context(), rev, ChangeOptions{Lines: true})
	fixture.Must(t, err)
	var lines []string
	for _, f := range files {
		lines = append(lines, f.Line())
	}
	return strings.Join(lines, "\n"), span
}

func TestASessionNeedsAnIDATimeAndABaselineThatIsNoOption(t *testing.T) {
	stamp := Timestamp(noon)
	for _, c := range []struct {
		session Session
		sound   bool
	}{
		{Session{ID: "s", CreatedAt: stamp, Tree: "abc"}, true},
		{Session{ID: "s", CreatedAt: stamp, FileHashes: map[string]string{}}, true},
		{Session{CreatedAt: stamp, Tree: "abc"}, false},
		{Session{ID: "s", CreatedAt: "today", Tree: "abc"}, false},
		{Session{ID: "s", CreatedAt: stamp}, false},
		{Session{ID: "s", CreatedAt: stamp, Tree: "abc", Commit: "--all"}, false},
	} {
		if err := c.session.check(); (err == nil) != c.sound {
			t.Errorf("%+v: %v", c.session, err)
		}
	}
}

func TestSinceTakesOneRevision(t *testing.T) {
	for rev, accepted := range map[string]bool{
		"HEAD~2": true, ":/fix": true, "main@{12:00}": true, "a..b": false, "^main": false, "HEAD:src": false,
	} {
		if err := checkRevision(rev); (err == nil) != accepted {
			t.Errorf("%s: %v", rev, err)
		}
	}
}

func TestOthersWorkOnTheIntegrationBranchIsNoChange(t *testing.T) {
	root := fixture.Repo(t)
	fixture.Git(t, root, "branch", "work")
	writeIn(t, root, "theirs.txt", "theirs\n")
	fixture.Commit(t, root, "Theirs")
	fixture.Git(t, root, "switch", "-q", "work")
	writeIn(t, root, "cart.go", "package shop\n\nfunc Total() {}\n")
	fixture.Commit(t, root, "Mine")
	for _, rev := range []string{"", "main"} {
		changes, span := changesIn(t, root, rev)
		if changes != "A cart.go +3 -0  added `Total`" {
			t.Errorf("since %q:\n%s", rev, changes)
		}
		wantAll(t, span.Since, "the merge base with `main`")
	}
}

func TestInitMovesTheBaselineOnlyWhenForced(t *testing.T) {
	root := fixture.Repo(t)
	_, err := openProject(t, root).Init(t.Context(), false)
	fixture.Must(t, err)
	writeIn(t, root, "new.txt", "new\n")
	if _, err := openProject(t, root).Init(t.Context(), false); err == nil {
		t.Error("a second init was accepted")
	}
	if changes, _ := changesIn(t, root, ""); changes != "A new.txt +1 -0" {
		t.Errorf("before the forced init: %q", changes)
	}
	result, err := openProject(t, root).Init(t.Context(), true)
	fixture.Must(t, err)
	if changes, _ := changesIn(t, root, ""); changes != "" || result.Files != 2 {
		t.Errorf("after the forced init of %d files: %q", result.Files, changes)
	}
}

func TestASessionOfHandoffCLIIsComparedByItsHashesAndSnapshots(t *testing.T) {
	root := fixture.Repo(t)
	writeIn(t, root, "copied.txt", "two\n")
	writeIn(t, root, "hashed.txt", "two\n")
	writeIn(t, root, ".handoff/snapshots/copied.txt", "one\n")
	writeIn(t, root, ".handoff/session.json", `{"session_id": "old", "created_at": "2026-01-02T03:04:05Z", "file_hashes": {
		"README.md": "`+digest(strings.NewReader("# Shop\n"))+`", "copied.txt": "stale", "hashed.txt": "other"}}`)
	changes, _ := changesIn(t, root, "")
	if changes != "M copied.txt +1 -1\nM hashed.txt +0 -0  earlier content was not kept" {
		t.Errorf("got:\n%s", changes)
	}
}

func TestDriftCountsTheCommitsSinceABriefAndNamesALostBranch(t *testing.T) {
	root := fixture.Repo(t)
	recorded := fixture.Git(t, root, "rev-parse", "--short=10", "HEAD")
	writeIn(t, root, "later.txt", "later\n")
	fixture.Commit(t, root, "Later")
	drift, err := openProject(t, root).Drift(t.Context(), "gone", recorded)
	fixture.Must(t, err)
	wantAll(t, strings.Join(drift, " "), "`gone` no longer exists", "HEAD is 1 commit past it")
}

func TestAMemoryFileThatIsNotUTF8IsShownWithEscapesAndARemark(t *testing.T) {
	root := fixture.Repo(t)
	writeIn(t, root, "AGENTS.md", "rules\ncaf\xe9\n")
	p := openProject(t, root)
	_, err := p.Snapshot(t.Context())
	fixture.Must(t, err)
	memory, remarks := p.Memory(t.Context())
	if len(memory) != 1 || memory[0].Text != "rules\ncaf\\xe9" {
		t.Errorf("the memory is %q", memory)
	}
	wantAll(t, strings.Join(remarks, "\n"), "`AGENTS.md` is not UTF-8")
}
