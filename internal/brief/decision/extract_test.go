package decision

import (
	"slices"
	"testing"
)

func titlesIn(text string) []string {
	var titles []string
	for _, suggestion := range extract(Source{Text: text}) {
		titles = append(titles, suggestion.Title)
	}
	return titles
}

func TestAStatedChoiceIsFoundInProseListsAndSubjects(t *testing.T) {
	for text, want := range map[string][]string{
		"feat(db): switch to SQLite":                          {"switch to SQLite"},
		"Tests pass. We decided\nto keep cents. More follows": {"We decided to keep cents"},
		"1. We chose Go\n2. We chose tmux\n    * I chose vi":  {"We chose Go", "We chose tmux", "I chose vi"},
		"Some context\nDecision: one binary":                  {"one binary"},
		"## Use cents instead of floats\nThey round well":     {"Use cents instead of floats"},
	} {
		if got := titlesIn(text); !slices.Equal(got, want) {
			t.Errorf("%q suggests %q", text, got)
		}
	}
}

func TestCodeQuotationsAndDoubtSuggestNothing(t *testing.T) {
	for _, text := range []string{
		"```\nWe chose Go\n```", "~~~\nWe chose Go\n~~~", "````\n```\nWe chose Go\n````", "Log:\n\n    We chose Go", "> We chose Go",
		"Should we switch to Go?", "Maybe switch to Go", "We haven't decided on Go", "Revert \"Switch to Go\"",
	} {
		if got := titlesIn(text); got != nil {
			t.Errorf("%q suggests %q", text, got)
		}
	}
}

func TestARewrappedSentenceKeepsItsID(t *testing.T) {
	first, again := extract(Source{Text: "We chose Go, for speed."}), extract(Source{Text: "- we chose Go\n  for speed"})
	if first[0].ID != again[0].ID {
		t.Errorf("%+v differs from %+v", first, again)
	}
}
