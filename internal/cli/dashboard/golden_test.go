package dashboard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/rig/fixture"
	"handoff/internal/work/digest"
)

// golden compares a screen with its file, in which ␛ is the escape character. UPDATE=1 writes the file.
func golden(t *testing.T, name, screen string) {
	t.Helper()
	screen = strings.ReplaceAll(screen, "\x1b", "␛") + "\n"
	path := filepath.Join("testdata", name+".txt")
	if update {
		fixture.Write(t, path, screen)
	}
	if want := fixture.Read(t, path); screen != want {
		t.Errorf("%s is now:\n%s\nand was:\n%s", name, screen, want)
	}
}

// update is read before the tests' environment is emptied.
var update = os.Getenv("UPDATE") != ""

func TestGoldenScreens(t *testing.T) {
	s := newStage(t)
	question := s.morning()
	steady := strings.NewReplacer(question.ID, "7kq2m4xw5bne").Replace
	for _, width := range []int{80, 120} {
		d := s.digest(digest.Options{})
		golden(t, fmt.Sprintf("digest-%d-colour", width), steady(Digest(d, DigestOptions{Width: width, Colour: true})))
		golden(t, fmt.Sprintf("digest-%d", width), steady(Digest(d, DigestOptions{Width: width})))
		m := s.top(width)
		for _, list := range []string{"tasks", "agents"} {
			for i := range m.Mail {
				m.Mail[i].Created.Time = ago(25)
			}
			screen := steady(m.View().Content)
			golden(t, fmt.Sprintf("top-%s-%d-colour", list, width), screen)
			golden(t, fmt.Sprintf("top-%s-%d", list, width), ansi.Strip(screen))
			m.nextFocus(1)
		}
	}
	golden(t, "digest-welcome", Digest(digest.Empty(), DigestOptions{}))
}
