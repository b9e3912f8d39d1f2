package claude

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"handoff/internal/client"
)

// Record parses the line, since hook output is also copied into records that the model never sees.
func (Client) Record(line []byte, chain bool) client.Record {
	has := func(word string) bool { return bytes.Contains(line, []byte(word)) }
	if !chain && !has(`"assistant"`) && !has(`"hook_additional_context"`) && !has(`"compact_boundary"`) {
		return client.Record{}
	}
	var r struct {
		Type, Subtype, UUID, ParentUUID string
		Timestamp                       time.Time
		IsSidechain, IsAPIErrorMessage  bool
		Error                           any
		Attachment                      struct {
			Type    string
			Content json.RawMessage
		}
		Message struct {
			Model   string
			Content json.RawMessage
		}
		CompactMetadata struct{ Trigger string }
		QuotaLimits     struct{ ResetsAt int64 }
	}
	if json.Unmarshal(line, &r) != nil || r.IsSidechain {
		return client.Record{}
	}
	record := client.Record{ID: r.UUID, Parent: r.ParentUUID}
	switch {
	case r.Type == "attachment" && r.Attachment.Type == "hook_additional_context":
		var texts []string
		if json.Unmarshal(r.Attachment.Content, &texts) == nil {
			record.Mark, record.Text = client.Given, strings.Join(texts, "\n")
		}
	case r.Type == "assistant" && r.IsAPIErrorMessage:
		record.Mark, record.Limited = client.Errored, r.Error == "rate_limit" || r.Error == "billing_error"
		record.Resets = resetTime(r.QuotaLimits.ResetsAt, string(r.Message.Content), r.Timestamp)
	case r.Type == "assistant" && r.Message.Model != "<synthetic>":
		record.Mark = client.Replied
	case r.Subtype == "compact_boundary" && r.CompactMetadata.Trigger == "manual": // automatic compaction keeps unanswered mail
		record.Mark = client.Forgotten
	}
	return record
}

// resetTime prefers the exact time that a subscription's record holds to the one in its words.
func resetTime(epoch int64, text string, written time.Time) time.Time {
	if epoch > 0 {
		return time.Unix(epoch, 0)
	}
	return client.ResetTime(text, written.Local())
}
