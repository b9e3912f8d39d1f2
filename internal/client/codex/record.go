package codex

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"handoff/internal/client"
)

type texts []struct{ Text string }

func (t texts) String() string {
	var parts []string
	for _, part := range t {
		parts = append(parts, part.Text)
	}
	return strings.Join(parts, "\n")
}

type window struct {
	Used   float64 `json:"used_percent"`
	Resets int64   `json:"resets_at"`
}

// Record implements client.Client. An assistant message alone is no reply: a compaction summary is one too.
func (Client) Record(line []byte, _ bool) client.Record {
	if !slices.ContainsFunc([]string{`"developer"`, `"HookPrompt"`, `"AgentMessage"`, `_call"`, `"task_complete"`, `"turn_aborted"`, `"compacted"`, `"resets_at"`},
		func(word string) bool { return bytes.Contains(line, []byte(word)) }) {
		return client.Record{}
	}
	var r struct {
		Type      string
		Timestamp time.Time
		Payload   struct {
			Type, Role string
			Turn       string `json:"turn_id"`
			Content    texts
			Item       struct {
				Type      string
				Fragments texts
			}
			Error *struct {
				Info    any `json:"codex_error_info"`
				Message string
			}
			Limits struct{ Primary, Secondary window } `json:"rate_limits"`
		}
	}
	if json.Unmarshal(line, &r) != nil {
		return client.Record{}
	}
	p := r.Payload
	record := client.Record{Turn: p.Turn}
	switch {
	case r.Type == "compacted":
		record.Mark = client.Forgotten
	case r.Type == "response_item" && p.Type == "message" && p.Role == "developer":
		record.Mark, record.Text = client.Given, p.Content.String()
	case p.Type == "item_completed" && p.Item.Type == "HookPrompt":
		record.Mark, record.Text = client.Given, p.Item.Fragments.String()
	case p.Type == "item_completed" && p.Item.Type == "AgentMessage", r.Type == "response_item" && strings.HasSuffix(p.Type, "_call"):
		record.Mark = client.Replied
	case p.Type == "task_complete" && p.Error != nil:
		record.Mark, record.Limited = client.Errored, p.Error.Info == "usage_limit_exceeded"
		if record.Limited {
			record.Resets = client.ResetTime(p.Error.Message, r.Timestamp.Local())
		}
	case p.Type == "task_complete":
		record.Mark = client.TurnEnded
	case p.Type == "turn_aborted":
		record.Mark = client.Aborted
	}
	for _, w := range []window{p.Limits.Primary, p.Limits.Secondary} {
		if at := time.Unix(w.Resets, 0); w.Used >= 100 && at.After(record.Resets) {
			record.Resets = at
		}
	}
	return record
}
