package hookless

import (
	"slices"
	"testing"

	"handoff/internal/client"
	"handoff/internal/platform/screen"
)

func ending(text string) screen.Screen {
	rows := screen.Parse(text)
	return screen.Screen{Rows: rows, CursorY: len(rows) - 1}
}

// These screens are written from the clients' documentation, not recorded.
func TestKnownPrompts(t *testing.T) {
	for _, tc := range []struct {
		c     Client
		row   string
		empty bool
	}{
		{Aider(), "> ", true},
		{Aider(), "architect> ", true},
		{Aider(), "diff-fenced> ", true},
		{Aider(), "multi> ", false},
		{Aider(), "> is a->", false},
		{Aider(), "Add cart.go to the chat? (Y)es/(N)o [Yes]: ", false},
		{Cursor(), "  → Add a follow-up", true},
		{Cursor(), " │ → Plan, search, build anything    │", true},
		{Cursor(), "  → Add a follow-up      ctrl+c to stop", false},
		{Cursor(), "  → Run (y) (enter)", false},
		{Cursor(), "", false},
	} {
		if got := tc.c.ReadScreen(ending("earlier\n"+tc.row), client.Session{}).Empty; got != tc.empty {
			t.Errorf("%s, %q: empty is %v", tc.c.Name, tc.row, got)
		}
	}
	if !Aider().ReadScreen(ending("mine% "), client.Session{Ready: `^mine%$`}).Empty {
		t.Error("the user's readyPattern does not replace ours")
	}
}

func TestHoldsBehindARepeatedPrompt(t *testing.T) {
	const text = "first line\nanswer with 'TEXT' [abcd2345]"
	if !Aider().InputHolds(ending("ask> first line\nask> answer with 'TEXT' [abc\nask> d2345]"), text) {
		t.Error("a wrapped paste is not seen")
	}
	if Aider().InputHolds(ending("ask> first line\nask> answer with 'TEXT' [abcd2345] and mine"), text) {
		t.Error("a person's words behind the paste are not seen")
	}
}

func TestFirstPrompt(t *testing.T) {
	l := client.Launch{Session: client.Session{Args: []string{"--model", "m"}}, Prompt: "-go on"}
	if got, _ := Cursor().Launch(l); !slices.Equal(got.Args, []string{"--model", "m", "--", "-go on"}) {
		t.Errorf("Cursor is given %q", got.Args)
	}
	if got, _ := Aider().Launch(l); !slices.Equal(got.Args, l.Args) {
		t.Errorf("aider is given %q", got.Args)
	}
}
