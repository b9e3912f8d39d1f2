package brief

import (
	"bytes"
	"slices"
	"testing"
	"time"
)

// A section goes into any file that takes one, comes out again, and leaves the user's text whole.
func FuzzSplice(f *testing.F) {
	const section = sectionBegin + "\nours\n" + sectionEnd + "\n"
	for _, seed := range []string{"", "mine", "\ufeff" + section + "a\r\n", "```\n" + section, "~~~\nopen", sectionEnd + "\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, doc string) {
		once, err := Splice([]byte(doc), section)
		if err != nil {
			return
		}
		if twice, err := Splice(once, section); err != nil || !bytes.Equal(withoutSection(once), withoutSection(twice)) {
			t.Errorf("%q became %q, then %q: %v", doc, once, twice, err)
		}
		if !bytes.HasPrefix(withoutSection(once), withoutSection([]byte(doc))) {
			t.Errorf("%q lost text in %q", doc, once)
		}
	})
}

func FuzzValidate(f *testing.F) {
	for _, seed := range []string{"", "---\n", "---\n---\n", "---\n- a\n---\n", "---\nchanges: &a {added: *a}\ngit: 7\n---\n",
		"---\nhandoff_version: \"2.0\"\nsession_id: s\nworking_dir: /shop\ncreated_at: 2026-01-02T03:04:05Z\n" +
			"changes: {modified: 1, added: -1, deleted: x}\ncompression: {token_budget: 5, tokens_used: 9}\n---\n# Brief\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		RecordedPosition(text)
		r := Validate(text, time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC))
		for _, finding := range slices.Concat(r.Errors, r.Warnings) {
			if finding.Text == "" || finding.Field == "" || finding.Line < 1 {
				t.Errorf("a finding does not say what and where: %+v", finding)
			}
		}
	})
}
