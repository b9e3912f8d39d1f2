package clients

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"handoff/internal/client"
	"handoff/internal/platform/screen"
)

// recordedRing is the line that was pasted for the screens called "ring".
const recordedRing = "handoff ring kabcdefg: if no mail comes with this, run handoff inbox"

// A recording is one screen of a real client. TestScreenRulesOnTheRealClients in e2e makes them.
type recording struct {
	screen.Screen
	client, state, name string
}

func recordings(t *testing.T) []recording {
	t.Helper()
	var all []recording
	for _, name := range []string{"claude", "codex", "copilot", "gemini", "opencode"} {
		for _, theme := range []string{"dark", "light", "plain", "no-color"} {
			archive, err := txtar.ParseFile(filepath.Join("testdata", "screens", name+"."+theme+".txtar"))
			if err != nil {
				t.Fatal(err)
			}
			if len(archive.Files) < 13 {
				t.Fatalf("the recording of %s in the theme %s was cut short", name, theme)
			}
			for _, file := range archive.Files {
				s, err := screen.ParseRecord(string(file.Data))
				if err != nil {
					t.Fatal(err)
				}
				state, _, _ := strings.Cut(file.Name, " ")
				all = append(all, recording{Screen: s, client: name, state: state, name: name + " " + theme + " " + file.Name})
			}
		}
	}
	return all
}

// verdict names a reading by what the typing guard does with it.
func verdict(r client.ScreenState) string {
	switch {
	case r.Activity == client.Unknown:
		return "unknown"
	case r.Dialog != "":
		return string(r.Dialog)
	case r.Activity == client.Asking:
		return "dialog"
	case r.Activity == client.Working:
		return "busy"
	case r.Empty:
		return "empty"
	}
	return "draft"
}

func (r recording) want() string {
	return map[string]string{"trust": "folder trust", "fresh": "empty", "idle": "empty", "busy": "busy", "dialog": "dialog",
		"draft": "draft", "draft-with-empty-last-row": "draft", "ring": "draft"}[r.state]
}

func (r recording) check(t *testing.T, s screen.Screen) {
	t.Helper()
	c := Named(r.client)
	if got := verdict(c.ReadScreen(s, client.Session{})); got != r.want() {
		t.Errorf("%s reads as %s, want %s:\n%s", r.name, got, r.want(), s)
	}
	if got := c.InputHolds(s, recordedRing); got != (r.state == "ring") {
		t.Errorf("%s holds the ring: %v", r.name, got)
	}
}

func TestRecordedScreensReadRight(t *testing.T) {
	for _, r := range recordings(t) {
		r.check(t, r.Screen)
	}
}

// iTerm2 tells a script neither the cursor nor which text is faint.
func TestRecordedScreensReadRightAsPlainText(t *testing.T) {
	for _, r := range recordings(t) {
		s := screen.FromText(r.String(), len(r.Rows))
		s.Title = r.Title
		r.check(t, s)
	}
}

func TestARingWithThePersonsWordsIsNotOurs(t *testing.T) {
	for _, r := range recordings(t) {
		if r.state != "ring" {
			continue
		}
		row := r.Rows[r.CursorY]
		typed := slices.Repeat(row[r.CursorX-1:r.CursorX], 2)
		r.Rows[r.CursorY] = slices.Concat(row[:r.CursorX], typed, row[min(r.CursorX+len(typed), len(row)):])
		if Named(r.client).InputHolds(r.Screen, recordedRing) {
			t.Errorf("%s holds only the ring:\n%s", r.name, r.Screen)
		}
	}
}

// One client's input stands for a look that another client may take on in a later version.
func TestAnotherLookIsUnknownAndNoDraft(t *testing.T) {
	others := []recording{{name: "a shell", Screen: screen.Screen{Rows: screen.Parse("$ ls\ncart.go\n❯ "), CursorX: 2, CursorY: 2, CursorVisible: true}}}
	for _, r := range recordings(t) {
		if r.want() == "empty" || r.want() == "draft" {
			others = append(others, r)
		}
	}
	for _, name := range []string{"claude", "codex", "copilot", "gemini", "opencode"} {
		for _, r := range others {
			if got := verdict(Named(name).ReadScreen(r.Screen, client.Session{})); r.client != name && got != "unknown" {
				t.Errorf("%s reads %s as %s", name, r.name, got)
			}
		}
	}
}

func TestCodexsDraftGoesOnBelowTheCursor(t *testing.T) {
	const shade, rule = "\x1b[100m", "────\n"
	for _, text := range []string{
		shade + "\n› " + recordedRing + "\n\n  and my words\n\n\x1b[49m  model · ~/shop",
		rule + "› " + recordedRing + "\n\n  and my words\n" + rule + "  model · ~/shop",
	} {
		s := screen.Screen{Rows: screen.Parse(text), CursorX: 2 + len(recordedRing), CursorY: 1, CursorVisible: true}
		if codex := Named("codex"); codex.InputHolds(s, recordedRing) || !codex.InputHolds(s, recordedRing+" and my words") {
			t.Errorf("the input of this screen is misread:\n%s", s)
		}
	}
}

func TestClaudesScrolledDraftIsADraft(t *testing.T) {
	s := screen.Screen{Rows: screen.Parse("─── ↑ 31 more ───\n  line 32\n  line 33\n\n──────"), CursorX: 2, CursorY: 3}
	if got := verdict(Named("claude").ReadScreen(s, client.Session{})); got != "draft" {
		t.Errorf("it reads as %s", got)
	}
}
