package panemail

import (
	"strings"
	"testing"
	"time"
)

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
		all, garbled := parsePaneInbox(text, "")
		if unread, _ := parsePaneInbox(text, offset); len(all)+len(garbled) != lines || len(unread) > len(all) {
			t.Errorf("of %d lines, %d are messages, %d garbled and %d unread", lines, len(all), len(garbled), len(unread))
		}
		now := time.Date(2026, 1, 2, 3, 5, 0, 0, time.UTC)
		_, fresh := parseBridgeMessage(text, now)
		if _, later := parseBridgeMessage(text, now.Add(time.Hour)); later && !fresh {
			t.Error("an expired message came back")
		}
	})
}
