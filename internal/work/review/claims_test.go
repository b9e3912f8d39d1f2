package review

import (
	"strings"
	"testing"
)

func TestOnlyAMarkerAtTheStartOrEndOfALineClaimsAHandBack(t *testing.T) {
	for text, want := range map[string]bool{
		"→ handed back":                               true,
		"Done.\r\n\r\n**→ Handed back**\r\n":          true,
		"`→ handed back`":                             true,
		"All green. -> handed back to audit":          true,
		"→ handed back\n\nAnything else?":             true,
		"I end with `→ handed back` when it is done.": false,
		`The line "→ handed back" is for later`:       false,
		"I handed back the last step yesterday":       false,
		"":                                            false,
	} {
		if got := saysHandedBack(text); got != want {
			t.Errorf("%q: %v", text, got)
		}
	}
}

func TestACommandThatOnlyMentionsMergingDoesNotMerge(t *testing.T) {
	for command, want := range map[string][2]bool{
		"git merge --no-ff work":            {true, false},
		"git -C ../shop merge work && make": {true, false},
		"make test && handoff merge":        {true, false},
		"gh pr merge 7 --squash":            {false, true},
		"git merge-base main work":          {},
		"git pull; cat merge notes":         {},
		"git log --no-merges":               {},
	} {
		if local, remote := merges(command); [2]bool{local, remote} != want {
			t.Errorf("%q: %v, %v", command, local, remote)
		}
	}
}

// Whatever stands before it, a claim, a merge or a reflog entry on a line of its own is found.
func FuzzClaims(f *testing.F) {
	for _, seed := range []string{"", "I end with `→ handed", "git pull; cat merge", "\xff'\"", "abc main@{} x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, before string) {
		if !saysHandedBack(before+"\n"+marker) || !isReport(before+"\n**Step:** 1\nGate: green\nCommit: abc") {
			t.Errorf("%q hides a claim", before)
		}
		if local, remote := merges(strings.TrimSpace(before) + ";\ngit merge work;\ngh pr merge 7"); !local || !remote {
			t.Errorf("%q hides a merge", before)
		}
		moves := parseReflog(before + "\nabc a{b@{17} merge x} y: Fast-forward")
		if got := moves[len(moves)-1]; got != (reflogEntry{"abc", "merge x} y: Fast-forward", 17}) {
			t.Errorf("after %q the move is %+v", before, got)
		}
	})
}
