package brief

import (
	"slices"
	"strings"
	"testing"

	"handoff/internal/platform/git"
	"handoff/internal/rig/fixture"
)

func sideOf(text string) side { return side{lines: strings.Fields(text), endsInNewline: true} }

func TestEditsWhoseContextTouchesShareAHunk(t *testing.T) {
	edits := []git.Edit{{Old: 0, Removed: 1}, {Old: 5, Removed: 1}, {Old: 11, Removed: 1}}
	groups := groupEdits(edits, 2)
	if len(groups) != 2 || !slices.Equal(groups[0], edits[:2]) {
		t.Errorf("got %v", groups)
	}
}

func TestAHunkHasTheRangesOfTheUnifiedFormat(t *testing.T) {
	for _, c := range []struct {
		old, current string
		edit         git.Edit
		want         string
	}{
		{"a b c d e", "a b X d e", git.Edit{Old: 2, Removed: 1, New: 2, Added: 1}, "@@ -2,3 +2,3 @@\n b\n-c\n+X\n d\n"},
		{"", "a", git.Edit{Added: 1}, "@@ -0,0 +1,1 @@\n+a\n"},
		{"a b", "a", git.Edit{Old: 1, Removed: 1, New: 1}, "@@ -1,2 +1,1 @@\n a\n-b\n"},
	} {
		if got := hunk([]git.Edit{c.edit}, sideOf(c.old), sideOf(c.current), 1); got != c.want {
			t.Errorf("%q to %q:\n%s", c.old, c.current, got)
		}
	}
}

// asAdded returns the hunk of a new file.
func asAdded(content string, uncut bool) string {
	current := readSide("notes.txt", []byte(content), uncut)
	return hunk([]git.Edit{{Added: len(current.lines)}}, side{}, current, 0)
}

func TestAHunkShowsForeignBytesAndControlCodesAsEscapes(t *testing.T) {
	got := asAdded("caf\xe9 \x93\n\x1b]0;title", false)
	wantAll(t, got, `+caf\xe9 \x93`, `+\x1b]0;title`, "\\ No newline at end of file\n")
}

func TestALongLineIsCutUnlessTheDiffIsUncut(t *testing.T) {
	fixture.Slow(t)
	content := strings.Repeat("é ", longestLine) + "\n" + strings.Repeat("x ", hugeLine) + "\n"
	wantAll(t, asAdded(content, false), "é  [and 2001 more bytes]\n", "+[a line of 131072 bytes]\n")
	wantNone(t, asAdded(content, true), "bytes]")
}

func TestAFileStopsWritingHunksPastItsShare(t *testing.T) {
	f := File{groups: slices.Repeat([][]git.Edit{{{Added: 1}}}, 10)}
	const share = 30
	if spent := f.writeHunks(side{}, sideOf("line"), 0, share); spent != share || len(f.Hunks) != 2 {
		t.Errorf("%d hunks took %d bytes", len(f.Hunks), spent)
	}
}

func TestEncodingAndLineEndingsAreRemarkedOn(t *testing.T) {
	for _, c := range []struct {
		before, after, fact string
		onlyEndings         bool
	}{
		{"a\n", "b\n", "", false},
		{"a\n", "\xe9\n", "not UTF-8, so some bytes are shown as escapes", false},
		{"a\n", "a\r\n", "only line endings changed to CRLF", true},
		{"a\r\n", "b\n", "line endings changed to LF", false},
		{"a\r\n", "b\r\n", "", false},
		{"", "a\r\n", "", false},
	} {
		facts, only := encodingFacts([]byte(c.before), []byte(c.after))
		if strings.Join(facts, "; ") != c.fact || only != c.onlyEndings {
			t.Errorf("%q to %q: %q, %v", c.before, c.after, facts, only)
		}
	}
}

func TestModesAndLinksAreStatedAsFacts(t *testing.T) {
	target := git.Blob{Data: []byte("there")}
	for want, modes := range map[string][2]string{
		"":                                     {git.ModeFile, git.ModeFile},
		"mode 100644 to 100755":                {git.ModeFile, git.ModeExecutable},
		"executable":                           {"", git.ModeExecutable},
		"symlink to `there`":                   {git.ModeLink, ""},
		"was a file, now a symlink to `there`": {git.ModeFile, git.ModeLink},
	} {
		pair := git.Pair{Old: git.Entry{Mode: modes[0]}, New: git.Entry{Mode: modes[1]}}
		if got := strings.Join(modeFacts(pair, target, target), "; "); got != want {
			t.Errorf("%q gives %q", modes, got)
		}
	}
}

func TestOurOwnSectionIsNoChange(t *testing.T) {
	const section = "\n" + sectionBegin + "\nours\n" + sectionEnd + "\n"
	for after, want := range map[string]bool{"mine\n" + section: true, "mine, edited\n" + section: false} {
		f := File{Type: Modified}
		blob := git.Blob{Data: []byte(after)}
		if got := f.stripBriefs(&git.Blob{Data: []byte("mine\n")}, &blob); got != want {
			t.Errorf("%q counts as only a brief: %v", after, got)
		}
		wantNone(t, string(blob.Data), "ours")
	}
}
