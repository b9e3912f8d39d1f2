package wt

import (
	"slices"
	"testing"
)

func TestNoArgumentCanStartAnotherCommandOrEscapeItsQuote(t *testing.T) {
	got := Command("a;b", `C:\`, []string{"claude", "first; then"})
	want := []string{"wt", "-w", "0", "new-tab", "--title", `a\;b`, "-d", `C:\.`, "--", "claude", `first\; then`}
	if !slices.Equal(got, want) {
		t.Errorf("the command is %q", got)
	}
}
