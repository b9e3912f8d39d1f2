package succession

import (
	"strings"
	"testing"

	"handoff/internal/core/lineage"
)

func FuzzDocumentIn(f *testing.F) {
	f.Add("/home/a b/succession-x.md/documents", "please go on")
	f.Add(`C:\Users\succession-`, "see succession-other.md")
	f.Fuzz(func(t *testing.T, dir, after string) {
		if strings.Contains(dir, "\n") {
			return
		}
		prompt := shortPrompt(lineage.Record{Lane: "main", Path: dir + "/succession-abcdefgh2345.md"}) + "\n" + after
		if id := documentIn(prompt); id != "abcdefgh2345" {
			t.Errorf("%q names %q", prompt, id)
		}
	})
}
