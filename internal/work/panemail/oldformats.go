package panemail

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"
)

// defaultBridgeTTL is how many milliseconds the Node CLI kept a message that names no lifetime.
const defaultBridgeTTL = 300_000

// oldMessage is an unread message of an older tool.
type oldMessage struct {
	From, To, Type, Ref, Body string
	Sent                      time.Time
	Line                      int
}

// parsePaneInbox reads a mailbox of claude-multipane, past the lines that its offset file counts as read.
// It also returns the numbers of the lines that are not messages.
func parsePaneInbox(text, offset string) (unread []oldMessage, garbled []int) {
	read, _ := strconv.Atoi(strings.TrimSpace(offset)) // Without an offset, nothing has been read.
	for i, line := range strings.Split(text, "\n") {
		if i < read || strings.TrimSpace(line) == "" {
			continue
		}
		var m struct{ From, To, Type, Ref, TS, Body string }
		if json.Unmarshal([]byte(line), &m) != nil || m.To == "" {
			garbled = append(garbled, i+1)
			continue
		}
		sent, _ := time.Parse(time.RFC3339, m.TS) // A message without a time is dated by its import.
		unread = append(unread, oldMessage{From: m.From, To: m.To, Type: m.Type, Ref: m.Ref, Body: m.Body, Sent: sent, Line: i + 1})
	}
	return unread, garbled
}

// parseBridgeMessage reads a message file of the Node CLI. It reports false for an event, and for an expired message,
// which that tool would delete unseen.
func parseBridgeMessage(text string, now time.Time) (oldMessage, bool) {
	m := struct {
		From, To, Type, Content string
		Timestamp               time.Time
		TTL                     int64 `json:"ttl_ms"`
	}{TTL: defaultBridgeTTL}
	if json.Unmarshal([]byte(text), &m) != nil || m.Type != "text" {
		return oldMessage{}, false
	}
	if now.Sub(m.Timestamp).Milliseconds() > m.TTL {
		return oldMessage{}, false
	}
	return oldMessage{From: m.From, To: m.To, Body: m.Content, Sent: m.Timestamp, Line: 1}, true
}
