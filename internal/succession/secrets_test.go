package succession

import (
	"strings"
	"testing"

	"handoff/internal/client"
)

func TestAPrintedSecretIsRemovedWhereItTurnsUpAgain(t *testing.T) {
	clean := cleaner(&client.History{Exposed: []string{"1\tDB_PASSWORD=\"otter77\"\r\n2\tSHOP_WORD=plum-and-pear\nSTAGE=production\nHOME=/home/somebody"}})
	got := clean.text("otter77 and plum-and-pear \x1b[31mfail\x1b[0m in production, in /home/somebody")
	if want := "[REDACTED] and [REDACTED] fail in production, in /home/somebody"; got != want {
		t.Errorf("got %q", got)
	}
}

func FuzzDocumentIn(f *testing.F) {
	f.Add("/home/a b/succession-x.md/documents", "please go on")
	f.Add(`C:\Users\succession-`, "see succession-other.md")
	f.Fuzz(func(t *testing.T, dir, after string) {
		if strings.Contains(dir, "\n") {
			return
		}
		prompt := Record{Lane: "main", Path: dir + "/succession-abc.md"}.shortPrompt() + "\n" + after
		if id := documentIn(prompt); id != "abc" {
			t.Errorf("%q names %q", prompt, id)
		}
	})
}
