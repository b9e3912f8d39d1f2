package e2e

import (
	"strings"
	"testing"

	"handoff/internal/brief/decision"
	"handoff/internal/rig"
)

func TestSuggestionsWaitForReviewAndNeverComeBack(t *testing.T) {
	w := rig.New(t)
	token := "gh" + "p_" + strings.Repeat("a1B2", 9)
	sources := []decision.Source{
		{Origin: "commit 1", Text: "feat(db): switch from JSON files to SQLite\n\nNotes must survive. Tried with " + token},
		{Origin: "commit 2", Text: "Tidy the router\n\nWe decided to\ndrop the v1 API."},
		{Origin: "commit 3", Text: "Fix a typo\n\nShould we switch to tabs?\n\n    decided to x"},
	}
	suggest := func(root string, want int) {
		t.Helper()
		if added, err := decision.Suggest(root, sources); err != nil || added != want {
			t.Fatalf("added %d, want %d: %v", added, want, err)
		}
	}
	suggest(w.Repo, 2)
	suggest(w.Repo, 0)
	if out := w.Handoff("decisions", "review").OK(); !strings.Contains(out, "drop the v1 API") || strings.Contains(w.Read(".handoff/suggestions.json"), token) {
		t.Fatal(out)
	}
	if dirt := w.Git("status", "--porcelain"); dirt != "" || w.Exists(".handoff/decisions") {
		t.Fatalf("something entered the journal unasked: %s", dirt)
	}
	var review struct{ Pending []decision.Suggestion }
	w.Handoff("decisions", "review", "--json").JSON(&review)
	w.Handoff("decisions", "review", "--accept", "mistyped", "--reject-all").Exits(1)
	w.Handoff("decisions", "review", "--accept", review.Pending[0].ID, "--reject", review.Pending[0].ID).Exits(1)
	w.Handoff("decisions", "review", "--accept", review.Pending[0].ID, "--reject-all").OK()
	var all []decision.Decision
	w.Handoff("decisions", "--json").JSON(&all)
	if len(all) != 1 || all[0].Title != "switch from JSON files to SQLite" || !strings.Contains(all[0].Context, "commit 1") {
		t.Fatalf("%+v", all)
	}
	suggest(w.Repo, 0)
	w.Git("worktree", "add", "-q", w.Path("~/lane"))
	suggest(w.Path("~/lane"), 0)
}

func TestReviewAsksAtATerminal(t *testing.T) {
	rig.NeedProgram(t, "tmux")
	w := rig.New(t)
	if _, err := decision.Suggest(w.Repo, []decision.Source{{Text: "We decided to sail.\n\nWe opted for rowing."}}); err != nil {
		t.Fatal(err)
	}
	w.Tmux("new-session", "-d", "-c", w.Repo, "handoff decisions review; echo ended; cat")
	for i, answer := range []string{"n", "y"} {
		w.Eventually("a question", func() bool { return strings.Count(w.Tmux("capture-pane", "-p"), "Record it?") == i+1 })
		w.Tmux("send-keys", answer, "Enter")
	}
	w.Eventually("the end", func() bool { return strings.Contains(w.Tmux("capture-pane", "-p"), "ended") })
	if out := w.Handoff("decisions").OK(); !strings.Contains(out, "rowing") || strings.Contains(out, "sail") {
		t.Fatal(out)
	}
}
