package iterm2

import (
	"strings"
	"testing"

	"handoff/internal/platform/screen"
)

func FuzzAnswer(f *testing.F) {
	f.Add("id\t/dev/ttys001\t80\t24\ttrue\tfalse\tshop\timpl\tnode\ta title\t\n──\n❯ draft\n──\nhint  \n")
	f.Add("id\t\t-1\t-1\t\t\t\t\t\t\t\nx")
	f.Add("id\t\t\t\t\t\t\t\t\t\t")
	f.Fuzz(func(t *testing.T, answer string) {
		head, text, _ := strings.Cut(answer, "\n")
		if d, ok := parsePaneState(head); ok {
			if s := screen.FromText(text, d.Height); s.CursorY < 0 || s.CursorY >= max(1, d.Height) {
				t.Errorf("the cursor is on row %d of %d", s.CursorY, d.Height)
			}
		}
	})
}
