package legacy

import (
	"strings"
	"testing"
	"time"
)

func FuzzDecisionFields(f *testing.F) {
	for _, seed := range []string{"id: a\ntitle: Fix #12: \"now\"\ntags:\n  - a\n  # b\n  - 'c\n", "  context: |\n    one\n\n    two\n",
		"tags: [a,\n]\nTags: b", "%YAML 1.2\n---\ntitle:\n\u00a0\n...", "a: &x [*x]", "<<<<<<< ours", "title: \"\\q\x1b\""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		fields, err := DecisionFields(text)
		problems, last := []error{err}, 0
		for _, field := range fields {
			if field.Line <= last || field.Line > strings.Count(text, "\n")+1 {
				t.Errorf("%q is on line %d, after line %d", field.Key, field.Line, last)
			}
			_, textErr := field.Text()
			_, listErr := field.List()
			problems, last = append(problems, textErr, listErr), field.Line
		}
		for _, err := range problems {
			if err != nil && !strings.HasPrefix(err.Error(), "line ") {
				t.Errorf("no line is named in %q", err)
			}
		}
	})
}

// Every line of an old mailbox is imported or reported.
func FuzzOldMail(f *testing.F) {
	f.Add(`{"from":"a","to":"b","ts":"2026-01-02T03:04:05Z","body":"hi"}`+"\n\n{\"to\":\nnull\n", "0")
	f.Add(`{"type":"text","to":"b","content":"hi","timestamp":"2026-01-02T03:04:05Z","ttl_ms":-1}`, " -7\n")
	f.Fuzz(func(t *testing.T, text, offset string) {
		lines := 0
		for line := range strings.Lines(text) {
			if strings.TrimSpace(line) != "" {
				lines++
			}
		}
		all, garbled := PaneInbox(text, "")
		if unread, _ := PaneInbox(text, offset); len(all)+len(garbled) != lines || len(unread) > len(all) {
			t.Errorf("of %d lines, %d are letters, %d garbled and %d unread", lines, len(all), len(garbled), len(unread))
		}
		now := time.Date(2026, 1, 2, 3, 5, 0, 0, time.UTC)
		_, fresh := BridgeMessage(text, now)
		if _, later := BridgeMessage(text, now.Add(time.Hour)); later && !fresh {
			t.Error("an expired message came back")
		}
	})
}
