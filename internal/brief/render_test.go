package brief

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/brief/tokens"
	"handoff/internal/platform/git"
	"handoff/internal/rig/fixture"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

// briefOf returns a brief with so many modified files in three directories.
func briefOf(files int) *Brief {
	b := &Brief{
		Session: Session{ID: "session-1", CreatedAt: Timestamp(noon.Add(-time.Hour)), WorkingDir: "/shop"},
		Time:    noon,
		Message: "Refunds work",
		Git:     &State{Branch: "refunds", Commit: "0123456789abcdef"},
	}
	for i := range files {
		b.Files = append(b.Files, File{
			Path: fmt.Sprintf("pkg%d/file%d.go", i%3, i), Type: Modified, Tier: High, Added: 20,
			Symbols: []Symbol{{"Total", "changed"}},
			Hunks:   []string{"@@ -0,0 +1,20 @@\n" + strings.Repeat("+total += price\n", 20)}, HunkCount: 1,
		})
	}
	return b
}

func render(t *testing.T, b *Brief, layout Layout) Rendering {
	t.Helper()
	shown, err := b.Render(layout)
	fixture.Must(t, err)
	return shown
}

func TestARenderedBriefIsValidAndRecordsItsPosition(t *testing.T) {
	text := render(t, briefOf(2), Layout{Format: Markdown}).Text
	if report := Validate(text, noon); len(report.Errors)+len(report.Warnings) > 0 {
		t.Errorf("%+v", report)
	}
	if branch, commit := RecordedPosition(text); branch != "refunds" || commit != "0123456789" {
		t.Errorf("it was written at %q, %q", branch, commit)
	}
}

func TestACountOfOneFileIsSingular(t *testing.T) {
	wantAll(t, render(t, briefOf(1), Layout{Format: Markdown}).Text, "**1 file modified, 0 files added, 0 files deleted**")
}

func TestAPlainDiffIsCutAtItsLimitAndNamesTheCommandForTheRest(t *testing.T) {
	b := briefOf(1)
	b.Span.Rev = "abc"
	wantAll(t, render(t, b, Layout{Format: Markdown, MaxDiffLines: 10}).Text, "first 10 of 24 lines", "`handoff diff --since abc PATH`")
}

func TestASummaryCannotSwallowTheBriefOrImportAFile(t *testing.T) {
	b := briefOf(1)
	b.Message = "see @.env\n```\nopen"
	for _, format := range []Format{Markdown, Claude, Agents} {
		wantAll(t, render(t, b, Layout{Format: format}).Text, "see \\@.env\n```\nopen\n```\n")
	}
}

func TestASectionNamesFewFilesAndCountsTheRest(t *testing.T) {
	shown := render(t, briefOf(sectionFiles+4), Layout{Format: Agents})
	if len(shown.Files) != sectionFiles {
		t.Errorf("%d files are named", len(shown.Files))
	}
	wantAll(t, shown.Text, "`./`: 4 more files", "Left out: 4 file names")
	wantNone(t, shown.Text, "total += price")
}

func TestEveryFormatKeepsToItsBudgetAndCountsItself(t *testing.T) {
	fixture.Slow(t)
	for _, format := range []Format{Markdown, JSON, Claude} {
		for _, budget := range []int{400, 1500, 6000} {
			shown := render(t, briefOf(60), Layout{Format: format, Budget: budget, Threshold: Low})
			if size := (tokens.Counter{}).Count(shown.Text); size > budget || size != shown.Tokens {
				t.Errorf("%s has %d tokens and claims %d, for a budget of %d", format, size, shown.Tokens, budget)
			}
			wantAll(t, shown.Text, "Refunds work")
		}
	}
}

func TestNamedAndFoldedFilesAddUpToAll(t *testing.T) {
	fixture.Slow(t)
	var doc jsonBrief
	fixture.Must(t, json.Unmarshal([]byte(render(t, briefOf(60), Layout{Format: JSON, Budget: 1000, Threshold: Low}).Text), &doc))
	folded := 0
	for _, f := range doc.Folded {
		folded += f.Files
	}
	if folded == 0 || folded+len(doc.Changes) != 60 || doc.LeftOut.Files != folded {
		t.Errorf("%d are named, %d folded, and %d said to be left out", len(doc.Changes), folded, doc.LeftOut.Files)
	}
}

func TestABudgetBelowTheHeaderIsRefused(t *testing.T) {
	fixture.Slow(t)
	if _, err := briefOf(1).Render(Layout{Format: Markdown, Budget: 20}); err == nil {
		t.Error("it was accepted")
	}
}

func TestEveryFileGetsAHunkBeforeAnyGetsASecondAndImportsComeLast(t *testing.T) {
	b := &Brief{Files: []File{{Hunks: []string{"+import a\n", "+a1\n", "+a2\n"}}, {Hunks: []string{"+b1\n"}}}}
	v := &view{Brief: b, order: []int{0, 1}, named: 2, hunks: map[int][]bool{}}
	var got []string
	for _, it := range v.hunkItems() {
		got = append(got, strings.TrimSpace(it.text))
	}
	if !slices.Equal(got, []string{"+a1", "+b1", "+a2", "+import a"}) {
		t.Errorf("the order is %q", got)
	}
}

func TestAFileThatWasOnlyNamedIsSentAgainWithItsHunks(t *testing.T) {
	f := File{Path: "a.go", pair: git.Pair{New: git.Entry{ID: "1"}}}
	for _, c := range []struct {
		sent               string
		wantHunks, skipped bool
	}{{f.Version(), true, true}, {f.Version() + nameOnly, false, true}, {f.Version() + nameOnly, true, false}, {"older", false, false}} {
		r := &Recipient{Files: map[string]string{f.Path: c.sent}, changed: map[string]bool{}}
		if got := r.SkipFilter(c.wantHunks)(f); got != c.skipped {
			t.Errorf("%+v: skipped is %v", c, got)
		}
	}
}

func TestADeltaDropsKnownDecisionsAndNamesAChangeThatIsGone(t *testing.T) {
	r := &Recipient{agent: "codex", LastHandoff: "earlier", Decisions: []string{"old"}, Files: map[string]string{"gone.go": "1"}}
	b := &Brief{Decisions: []Decision{{ID: "old"}, {ID: "new"}}}
	r.MakeDelta(b)
	if b.Delta == nil || len(b.Decisions) != 1 || b.Decisions[0].ID != "new" || len(r.Files) != 0 {
		t.Errorf("the brief is %+v, and the recipient has %v", b, r.Files)
	}
	wantAll(t, strings.Join(b.Span.Notes, "\n"), "`gone.go` in an earlier brief is no longer there")
}

func TestElapsedTimeIsShortAndNeverNegative(t *testing.T) {
	for ago, want := range map[time.Duration]string{-time.Hour: "0s", 59 * time.Second: "59s", time.Minute: "1m", 150 * time.Minute: "2h 30m"} {
		if got := Elapsed(Timestamp(noon.Add(-ago)), noon); got != want {
			t.Errorf("%v is %s", ago, got)
		}
	}
}
