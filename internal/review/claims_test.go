package review

import "testing"

func TestSaysHandedBack(t *testing.T) {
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

func TestMerges(t *testing.T) {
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
