package decision

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/rig/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func TestAFilterNeedsEveryFieldToMatchInAnyCase(t *testing.T) {
	all := []Decision{
		{ID: "a", Status: Accepted, Tags: []string{"Storage"}, Alternatives: []string{"PostgreSQL"}},
		{ID: "b", Status: Proposed, Tags: []string{"storage-old"}},
	}
	for filter, want := range map[Filter]string{
		{}: "ab", {Tag: "storage"}: "a", {Search: "STORAGE"}: "ab", {Search: "postgres"}: "a",
		{Status: "Proposed"}: "b", {Status: Proposed, Tag: "storage"}: "",
	} {
		matches, err := filter.Apply(all)
		fixture.Must(t, err)
		got := ""
		for _, d := range matches {
			got += d.ID
		}
		if got != want {
			t.Errorf("%+v matches %q", filter, got)
		}
	}
}

func TestTheStartOfAnIDFindsADecisionOnlyIfItIsUnique(t *testing.T) {
	all := []Decision{{ID: "abcd"}, {ID: "abc"}, {ID: "xyz"}}
	for id, want := range map[string]string{"X": "xyz", "`abc`": "abc", "ab": "", "": "", "q": ""} {
		if found, err := Find(all, id); found.ID != want || (err == nil) != (want != "") {
			t.Errorf("%q finds %q: %v", id, found.ID, err)
		}
	}
}

func TestADecisionsTextCannotRestructureTheBrief(t *testing.T) {
	text := Decision{ID: "a", Title: "Two\nlines", Context: "# Heading\n```\n<pre>\nabove\n---"}.Markdown()
	if !strings.HasPrefix(text, "### [a] Two lines\n") || !strings.Contains(text, "\\# Heading\n\\```\n\\<pre>\nabove\n\\---") {
		t.Error(text)
	}
}

func TestADraftGetsItsDefaultsAndTheGivenTime(t *testing.T) {
	now := time.Date(2026, 1, 2, 4, 0, 0, 0, time.FixedZone("east", 3600))
	d, err := complete(Decision{Title: " Use Go ", Context: "why", Tags: []string{"a, b", "A"}}, now)
	fixture.Must(t, err)
	if d.Decision != "Use Go" || d.Status != Accepted || d.Date != "2026-01-02T03:00:00.000Z" || !slices.Equal(d.Tags, []string{"a", "b"}) {
		t.Errorf("got %+v", d)
	}
}

func TestADraftThatCouldNotBeReadBackIsRefused(t *testing.T) {
	for cause, draft := range map[string]Decision{
		"not UTF-8":     {Title: "caf\xe9", Context: "why"},
		"needs a title": {Title: "what", Context: " "},
		"not a status":  {Title: "what", Context: "why", Status: "maybe"},
	} {
		if _, err := complete(draft, time.Now()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestOnlyVisibleYAMLFilesAreDecisions(t *testing.T) {
	for name, want := range map[string]bool{"a.yaml": true, "A.YML": true, "a.yaml.txt": true, ".a.yaml": false, "a.yaml~": false, "a.txt": false} {
		if got := isDecisionFile(name); got != want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestABadFileIsNamedAndHidesNoOther(t *testing.T) {
	root := fixture.Dir(t)
	fixture.Write(t, filepath.Join(journalDir(root), "a.yaml"), clean)
	fixture.Write(t, filepath.Join(journalDir(root), "copy.yaml"), clean)
	fixture.Write(t, filepath.Join(journalDir(root), "latin.yaml"), "title: caf\xe9\n")
	all, problems := Load(root)
	said := fmt.Sprint(problems)
	if len(all) != 1 || !strings.Contains(said, "already that of a.yaml") || !strings.Contains(said, "latin.yaml: line 1 is not UTF-8") {
		t.Errorf("%d were loaded, with the problems %s", len(all), said)
	}
}

func TestSupersedingWritesOnlyInItsOwnWorktree(t *testing.T) {
	root := fixture.Repo(t)
	sibling := filepath.Join(filepath.Dir(root), "sibling")
	fixture.Git(t, root, "worktree", "add", "-q", sibling)
	theirs := filepath.Join(journalDir(sibling), "abc.yaml")
	fixture.Write(t, theirs, clean)
	_, _, err := Record(root, Decision{Title: "Newer", Context: "why", Supersedes: "ab"})
	fixture.Must(t, err)
	all, _ := Load(root)
	older, err := Find(all, "abc")
	fixture.Must(t, err)
	if older.IsActive() || older.Worktree != sibling || fixture.Read(t, theirs) != clean {
		t.Errorf("the older is %+v, in the file\n%s", older, fixture.Read(t, theirs))
	}
}

var twoChoices = []Source{{Origin: "commit 1", Text: "We chose Go.\n\nWe chose tmux."}}

// suggestTwo returns a project with two pending suggestions.
func suggestTwo(t *testing.T) (root string, pending []Suggestion) {
	t.Helper()
	fixture.Slow(t)
	root = fixture.Dir(t)
	_, err := Suggest(root, twoChoices)
	fixture.Must(t, err)
	pending, err = Pending(root)
	fixture.Must(t, err)
	return root, pending
}

func TestASettledSuggestionNeverComesBack(t *testing.T) {
	root, pending := suggestTwo(t)
	result, err := Settle(root, SettleOptions{Accept: []string{pending[0].ID}, RejectOthers: true})
	fixture.Must(t, err)
	if len(result.Accepted) != 1 || result.Accepted[0].Title != "We chose Go" || !slices.Equal(result.Rejected, []string{pending[1].ID}) {
		t.Errorf("got %+v", result)
	}
	if added, err := Suggest(root, twoChoices); added != 0 || err != nil {
		t.Errorf("%d came back: %v", added, err)
	}
}

func TestAWrongIDSettlesNothing(t *testing.T) {
	root, pending := suggestTwo(t)
	first := []string{pending[0].ID}
	for _, options := range []SettleOptions{{Accept: []string{"mistyped"}, RejectOthers: true}, {Accept: first, Reject: first}} {
		if _, err := Settle(root, options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
	if left, err := Pending(root); len(left) != 2 || err != nil {
		t.Errorf("%d are left: %v", len(left), err)
	}
}
