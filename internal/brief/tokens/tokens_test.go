package tokens

import (
	"math/rand/v2"
	"testing"

	"handoff/internal/rig/fixture"
)

func TestCountingByLineEqualsCountingWhole(t *testing.T) {
	fixture.Slow(t) // Loading the tokenizer takes seconds under the race detector.
	parts := []string{"\n", "\n", "\n", "\r", " ", "  ", "\t", "\u00a0", "\u2028", "/", "//", "}", "```", "+", "word", "Word", "'s", "1234", "合計", "😀"}
	r, counter := rand.New(rand.NewPCG(1, 1)), Counter{}
	for range 5000 {
		text := ""
		for range r.IntN(30) {
			text += parts[r.IntN(len(parts))]
		}
		want, _ := o200k().Count(text)
		if got := counter.Count(text); got != want || !counter.Fits(text, want) || counter.Fits(text, want-1) {
			t.Fatalf("%q has %d tokens, not %d", text, want, got)
		}
	}
}
