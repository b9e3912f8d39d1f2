package legacy

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"
)

// Message is an unread message of an older tool.
type Message struct {
	From, To, Type, Ref, Body string
	Sent                      time.Time
	Line                      int
}

// PaneInbox reads a mailbox of claude-multipane, past the lines that its offset file counts as read.
// It also returns the numbers of the lines that are no message.
func PaneInbox(text, offset string) (unread []Message, garbled []int) {
	read, _ := strconv.Atoi(strings.TrimSpace(offset))
	for i, line := range strings.Split(text, "\n") {
		if i < read || strings.TrimSpace(line) == "" {
			continue
		}
		var m struct{ From, To, Type, Ref, TS, Body string }
		if json.Unmarshal([]byte(line), &m) != nil || m.To == "" {
			garbled = append(garbled, i+1)
			continue
		}
		sent, _ := time.Parse(time.RFC3339, m.TS)
		unread = append(unread, Message{From: m.From, To: m.To, Type: m.Type, Ref: m.Ref, Body: m.Body, Sent: sent, Line: i + 1})
	}
	return unread, garbled
}

// BridgeMessage reads a message file of the Node CLI. It reports false for an event, and for a message that
// tool would by now delete unseen.
func BridgeMessage(text string, now time.Time) (Message, bool) {
	m := struct {
		From, To, Type, Content string
		Timestamp               time.Time
		TTL                     int64 `json:"ttl_ms"`
	}{TTL: 300_000}
	ok := json.Unmarshal([]byte(text), &m) == nil && m.Type == "text" && now.Sub(m.Timestamp).Milliseconds() <= m.TTL
	return Message{From: m.From, To: m.To, Body: m.Content, Sent: m.Timestamp, Line: 1}, ok
}
